#include "sched/blocking_pool.hpp"

#include <whorl/core/environment.hpp>

#include "base/forked_child.hpp"
#include "sched/threads.hpp"

#include <new>
#include <tuple>
#include <utility>

namespace whorl::detail {

blocking_pool* blocking_job::current_pool() noexcept {
  const environment* const surroundings = current_environment();
  return surroundings != nullptr ? surroundings->home->blocking_threads() : nullptr;
}

std::error_code blocking_job::enqueue(blocking_pool& pool) noexcept {
  pool_ = &pool;
  return pool.add(*this);
}

bool blocking_job::try_dequeue() noexcept {
  return pool_->remove(*this);
}

blocking_pool::blocking_pool(const blocking_options& options) : options_{options} {
  try {
    const std::lock_guard lock{mutex_};
    while (members_.size() < options_.min_threads) {
      start_member();
    }
  } catch (...) {
    stop();
    throw;
  }
}

std::error_code blocking_pool::add(blocking_job& added) noexcept {
  std::unique_lock lock{mutex_};
  if (const std::error_code refusal = members_.empty() ? try_start_member() : std::error_code{}) {
    return refusal;
  }
  queue_.push_back(added);
  ++queued_;
  if (member* const chosen = summon()) {
    lock.unlock();
    chosen->called.raise();
  }
  return {};
}

bool blocking_pool::remove(blocking_job& removed) noexcept {
  const std::lock_guard lock{mutex_};
  if (intrusive_list<blocking_job>::is_marked_absent(removed)) {
    return false;
  }
  queue_.erase(removed);
  --queued_;
  return true;
}

blocking_pool::census blocking_pool::count() const noexcept {
  const std::lock_guard lock{mutex_};
  return {.threads = members_.size(), .queued = queued_};
}

void blocking_pool::stop() noexcept {
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
    for (member& idle : idle_) {
      idle.called.raise();
    }
  }
  // No thread starts or retires from here on.
  for (member& stopped : members_) {
    if (stopped.thread.joinable()) {
      stopped.thread.join();
    }
  }
  if (last_retired_.joinable()) {
    last_retired_.join();
  }
  const std::lock_guard lock{mutex_};
  members_.clear();
}

blocking_pool::member* blocking_pool::summon() noexcept {
  if (summoned_ != 0) {
    return nullptr;
  }
  member* const idle = idle_.pop_front();
  if (idle != nullptr) {
    ++summoned_;
    idle->is_summoned = true;
  } else if (members_.size() < options_.max_threads) {
    std::ignore = try_start_member();  // If that fails, a thread that exists gets to the job.
  }
  return idle;
}

std::error_code blocking_pool::try_start_member() noexcept {
  try {
    start_member();
    return {};
  } catch (const std::system_error& refusal) {
    return refusal.code();
  } catch (const std::bad_alloc&) {
    return std::make_error_code(std::errc::not_enough_memory);
  }
}

void blocking_pool::start_member() {
  roster recruit(1);
  recruit.front().thread =
      start_thread("whorl-blocking", [this, self = recruit.begin()] { serve(self); });
  members_.splice(members_.end(), recruit);
  ++summoned_;
}

void blocking_pool::serve(roster::iterator self) noexcept {
  of_this_thread_ = this;
  std::unique_lock lock{mutex_};
  blocking_job* done = nullptr;
  for (;;) {
    if (std::exchange(self->is_summoned, false)) {
      --summoned_;
    }
    blocking_job* const next = queue_.pop_front();
    member* chosen = nullptr;
    if (next == nullptr) {
      idle_.push_front(*self);
      chosen = is_stopping_ ? &*self : nullptr;
    } else {
      intrusive_list<blocking_job>::mark_absent(*next);
      chosen = --queued_ != 0 ? summon() : nullptr;
    }
    lock.unlock();
    if (chosen != nullptr) {
      chosen->called.raise();
    }
    // The task hears only now, so that its next call finds this thread idle and starts no other.
    if (blocking_job* const ended = std::exchange(done, next)) {
      ended->executed();
    }
    if (next != nullptr) {
      next->execute();
      refuse_forked_child();
      lock.lock();
    } else if (!await_summons(*self, lock)) {
      break;
    }
  }
  if (!is_stopping_) {
    std::thread earlier = std::exchange(last_retired_, std::move(self->thread));
    members_.erase(self);
    lock.unlock();
    if (earlier.joinable()) {
      earlier.join();
    }
  }
}

bool blocking_pool::await_summons(member& self, std::unique_lock<std::mutex>& lock) noexcept {
  for (clock::time_point limit = later_by(clock::now(), options_.keep_alive);;
       limit = clock::time_point::max()) {
    const bool was_called = self.called.wait_until(limit);
    lock.lock();
    if (self.is_summoned && was_called) {
      return true;
    }
    if (!self.is_summoned && (is_stopping_ || members_.size() > options_.min_threads)) {
      idle_.erase(self);
      return false;
    }
    lock.unlock();
  }
}

}  // namespace whorl::detail
