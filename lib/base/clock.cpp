#include <whorl/base/clock.hpp>

namespace whorl {

clock::time_point clock::now() noexcept {
  if (detail::is_simulated()) [[unlikely]] {
    return detail::virtual_clock::current->read();
  }
  return std::chrono::steady_clock::now();
}

}  // namespace whorl
