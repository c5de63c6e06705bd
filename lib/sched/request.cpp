#include <whorl/sched/request.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/core/thread_context.hpp>
#include <whorl/sched/driver.hpp>

#include <utility>

namespace whorl::detail {

void request::cancel() noexcept {
  const std::lock_guard lock{lock_};
  if (!std::exchange(is_cancelled_, true) && driver_ != nullptr) {
    driver_->cancel(*this);
  }
}

driver& current_driver() noexcept {
  invariant(context.io != nullptr, "I/O was started outside a runtime: await it in a task");
  return *context.io;
}

}  // namespace whorl::detail
