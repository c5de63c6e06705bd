#include "core/worker_registration.hpp"

#include <mutex>

namespace whorl::detail {
namespace {

constinit std::mutex registry_mutex;

}  // namespace

constinit intrusive_list<worker_registration> worker_registration::registry_;

worker_registration::worker_registration(worker_hooks& hooks, fork_deque& forks,
                                         timer_wheel& timers, driver& io) noexcept
    : thread_{&context} {
  context.hooks = &hooks;
  context.forks = &forks;
  context.timers = &timers;
  context.io = &io;
  context.stack_base = stack_pointer();
  const std::lock_guard lock{registry_mutex};
  registry_.push_back(*this);
}

worker_registration::~worker_registration() {
  context.hooks = nullptr;
  context.forks = nullptr;
  context.timers = nullptr;
  context.io = nullptr;
  context.current = nullptr;
  context.stack_base = 0;
  context.raise_attention();
  const std::lock_guard lock{registry_mutex};
  registry_.erase(*this);
}

void worker_registration::for_each(const std::function<void(const thread_context&)>& visit) {
  const std::lock_guard lock{registry_mutex};
  for (const worker_registration& worker : registry_) {
    visit(*worker.thread_);
  }
}

void worker_registration::raise_attention_everywhere() noexcept {
  const std::lock_guard lock{registry_mutex};
  for (const worker_registration& worker : registry_) {
    // A flag that is still up will be lowered after this load, and so after the cancellation.
    if (worker.thread_->stack_limit.load() != thread_context::attention) {
      worker.thread_->raise_attention();
    }
  }
}

}  // namespace whorl::detail
