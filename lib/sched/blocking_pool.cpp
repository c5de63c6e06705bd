#include "sched/blocking_pool.hpp"

#include <whorl/core/environment.hpp>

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
  const std::lock_guard lock{mutex_};
  // A thread that exists will get to the job.
  if (const std::error_code refusal = summon(); refusal && members_.empty()) {
    return refusal;
  }
  queue_.push_back(added);
  ++queued_;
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
      idle.called.notify_one();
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

std::error_code blocking_pool::summon() noexcept {
  if (summoned_ != 0) {
    return {};
  }
  if (member* const idle = idle_.pop_front()) {
    ++summoned_;
    idle->is_summoned = true;
    idle->called.notify_one();
    return {};
  }
  try {
    if (members_.size() < options_.max_threads) {
      start_member();
    }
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
    if (next == nullptr) {
      idle_.push_front(*self);
    } else {
      intrusive_list<blocking_job>::mark_absent(*next);
      if (--queued_ != 0) {
        std::ignore = summon();  // If that fails, this thread comes back for the rest.
      }
    }
    lock.unlock();
    // The task hears only now, so that its next call finds this thread idle and starts no other.
    if (blocking_job* const ended = std::exchange(done, next)) {
      ended->executed();
    }
    if (next != nullptr) {
      next->execute();
    }
    lock.lock();
    if (next == nullptr && !await_summons(*self, lock)) {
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
  const auto is_called = [&] { return self.is_summoned || is_stopping_; };
  const clock::time_point limit = later_by(std::chrono::steady_clock::now(), options_.keep_alive);
  if (!self.called.wait_until(lock, limit, is_called) && members_.size() <= options_.min_threads) {
    self.called.wait(lock, is_called);
  }
  if (!self.is_summoned) {
    idle_.erase(self);
  }
  return self.is_summoned;
}

}  // namespace whorl::detail
