#include "sched/fork_guard.hpp"

#include <whorl/core/thread_context.hpp>

#include "base/forked_child.hpp"

#include <pthread.h>

#include <atomic>
#include <cstddef>
#include <system_error>

namespace whorl::detail {
namespace {

constinit std::atomic<std::size_t> fork_guards{0};

void mark_forked_child() noexcept {
  if (fork_guards != 0) {
    is_forked_child = true;
    // Both an await and the run loop then ask whether the turn is over, where the worker refuses.
    context.budget = -1;
  }
}

bool watch_for_forks() {
  if (const int error = ::pthread_atfork(nullptr, nullptr, mark_forked_child)) {
    throw std::system_error{error, std::generic_category(), "pthread_atfork"};
  }
  return true;
}

}  // namespace

fork_guard::fork_guard() {
  refuse_forked_child();
  [[maybe_unused]] static const bool is_watching = watch_for_forks();
  ++fork_guards;
}

fork_guard::~fork_guard() {
  --fork_guards;
}

}  // namespace whorl::detail
