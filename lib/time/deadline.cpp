#include <whorl/time/deadline.hpp>

#include <whorl/core/environment.hpp>
#include <whorl/sched/timer.hpp>

namespace whorl {

std::optional<clock::time_point> current_deadline() noexcept {
  const detail::environment* const around = detail::current_environment();
  const clock::time_point deadline = deadline_of(around != nullptr ? around->limit : nullptr);
  return deadline != clock::time_point::max() ? std::optional{deadline} : std::nullopt;
}

}  // namespace whorl
