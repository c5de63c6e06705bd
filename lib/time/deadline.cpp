#include <whorl/time/deadline.hpp>

#include <whorl/core/environment.hpp>

namespace whorl {

std::optional<clock::time_point> current_deadline() noexcept {
  const detail::environment* const around = detail::current_environment();
  if (around == nullptr || around->deadline == clock::time_point::max()) {
    return std::nullopt;
  }
  return around->deadline;
}

}  // namespace whorl
