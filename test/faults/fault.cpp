#include "faults/fault.hpp"

#include <execinfo.h>

namespace whorl::test {
namespace {

constinit std::atomic<injection*> current_injection{nullptr};

}  // namespace

injecting::injecting(injection& plan) noexcept {
  current_injection.store(&plan, std::memory_order_release);
}

injecting::~injecting() {
  current_injection.store(nullptr, std::memory_order_relaxed);
}

const fault* strike(calls family) noexcept {
  injection* const plan = current_injection.load(std::memory_order_acquire);
  if (plan == nullptr || plan->kind.victims != family) {
    return nullptr;
  }
  const std::size_t number = plan->seen.fetch_add(1, std::memory_order_relaxed) + 1;
  if (number < plan->first || number >= plan->first + plan->in_a_row) {
    return nullptr;
  }
  if (plan->fired.fetch_add(1, std::memory_order_relaxed) == 0) {
    plan->stack_depth = ::backtrace(plan->stack.data(), static_cast<int>(plan->stack.size()));
  }
  return &plan->kind;
}

}  // namespace whorl::test
