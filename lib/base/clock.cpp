#include <whorl/base/clock.hpp>

namespace whorl {

clock::time_point clock::now() noexcept {
  if (detail::virtual_now != nullptr) [[unlikely]] {
    return *detail::virtual_now;
  }
  return std::chrono::steady_clock::now();
}

}  // namespace whorl
