#include <whorl/core/environment.hpp>

#include <whorl/core/group.hpp>

#include <utility>

namespace whorl::detail {

const environment* current_environment() noexcept {
  return context.current != nullptr ? &context.current->parent().inherited() : nullptr;
}

void report_unclaimed(failure orphan) noexcept {
  if (!orphan.is_cancellation()) {
    current_fiber().parent().inherited().home->report(std::move(orphan));
  }
}

failure cannot_simulate(std::string_view what) {
  current_fiber().parent().inherited().home->refuse(what);
  return {std::errc::operation_not_supported, std::string{what} + " cannot be simulated"};
}

}  // namespace whorl::detail
