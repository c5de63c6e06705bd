#include "core/worker_registration.hpp"

#include <whorl/base/spin_lock.hpp>

#include "base/forked_child.hpp"

#include <algorithm>
#include <array>
#include <mutex>

namespace whorl::detail {
namespace {

constinit std::mutex registry_mutex;

/// Where a worker is found by its number. It changes under both its own lock and the registry's.
struct alignas(cache_line) address {
  spin_lock lock;
  thread_context* thread = nullptr;
};

/// Any further workers go without a number. Only the entries that are used take up memory.
constinit std::array<address, 2048> directory;

address& address_of(worker_number which) noexcept {
  return directory[static_cast<std::size_t>(which) - 1];
}

void set_address(thread_context* thread) noexcept {
  if (context.number != worker_number::unknown) {
    address& own = address_of(context.number);
    const std::lock_guard lock{own.lock};
    own.thread = thread;
  }
}

void raise_attention_once(thread_context& thread) noexcept {
  // A flag that is still up will be lowered after this load, and so after the cancellation.
  if (thread.stack_limit.load() != thread_context::attention) {
    thread.raise_attention();
  }
}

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
  if (const auto* const vacant = std::ranges::find(directory, nullptr, &address::thread);
      vacant != directory.end()) {
    context.number = static_cast<worker_number>(vacant - directory.begin() + 1);
  }
  set_address(thread_);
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
  set_address(nullptr);
  context.number = worker_number::unknown;
}

void worker_registration::for_each(const std::function<void(const thread_context&)>& visit) {
  const std::lock_guard lock{registry_mutex};
  for (const worker_registration& worker : registry_) {
    visit(*worker.thread_);
  }
}

void worker_registration::raise_attention_everywhere() noexcept {
  refuse_forked_child();
  const std::lock_guard lock{registry_mutex};
  for (const worker_registration& worker : registry_) {
    raise_attention_once(*worker.thread_);
  }
}

void worker_registration::raise_attention_of(worker_number which) noexcept {
  refuse_forked_child();
  if (which == worker_number::unknown) {
    raise_attention_everywhere();
  } else if (which == context.number) {
    raise_attention_once(context);
  } else {
    address& found = address_of(which);
    const std::lock_guard lock{found.lock};
    if (found.thread != nullptr) {
      raise_attention_once(*found.thread);
    }
  }
}

}  // namespace whorl::detail
