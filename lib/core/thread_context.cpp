#include <whorl/core/thread_context.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/core/fiber.hpp>

#include "base/forked_child.hpp"
#include "core/observer.hpp"

#include <fmt/format.h>

namespace whorl::detail {

bool thread_context::attend() noexcept {
  fiber& running = current_fiber();
  // This comes first because it fires timers, which may cancel the running fiber.
  const bool turn_is_over = hooks->turn_is_over();

  const std::uintptr_t limit = stack_base - nesting_allowance;
  if (stack_limit.load(std::memory_order_relaxed) == attention && !running.is_cancelled()) {
    // Sequentially consistent, as are a canceller's steps: it marks and then raises, while this
    // lowers and then looks. Either the mark is seen below, or the flag ends up raised.
    stack_limit.store(limit);
    running.link();
  }
  observer::pass_gate();
  return turn_is_over || stack_pointer() < limit;
}

fiber& current_fiber() noexcept {
  invariant(context.hooks != nullptr,
            "an operation was used outside a runtime; await it in a task given to whorl::run");
  return *context.current;
}

void refuse_to_block_a_worker(const char* call) {
  refuse_forked_child();
  if (context.hooks != nullptr) {
    throw_usage_error(
        fmt::format("{} would block a worker thread, and may deadlock; use co_await there", call));
  }
}

}  // namespace whorl::detail
