#include "io/open_file.hpp"

#include <whorl/core/environment.hpp>

#include "io/open_numbers.hpp"

#include <atomic>
#include <utility>

namespace whorl::detail {
namespace {

/// Never zero, and never the same twice. Threads take them by the batch, so as to share no counter.
std::uint64_t new_file_identity() noexcept {
  constexpr std::uint64_t batch = std::uint64_t{1} << 16U;
  static constinit std::atomic<std::uint64_t> unclaimed{batch};
  static constinit thread_local std::uint64_t next = 0;
  if (next % batch == 0) {
    next = unclaimed.fetch_add(batch, std::memory_order_relaxed);  // Only unique.
  }
  return next++;
}

}  // namespace

open_file::open_file(int fd, medium kind, std::string name, fd_closer closer) noexcept
    : kind_{kind},
      fd_{fd},
      identity_{new_file_identity()},
      closer_{closer},
      name_{std::move(name)} {}

void open_file::hold() noexcept {
  const std::lock_guard lock{lock_};
  ++holders_;
}

open_file::~open_file() {
  open_numbers::forget(fd_, identity_);
  closer_(fd_);
}

open_file::admission open_file::admit(transfer& fresh) noexcept {
  fresh.fd = fd_;
  fresh.kind = kind_;
  fresh.identity = identity_;
  if (!fresh.takes_lane()) {
    return admission::go_ahead;
  }
  const std::lock_guard lock{lock_};
  fresh.result = refusal_of(fresh);
  if (fresh.result != 0) [[unlikely]] {
    return admission::refused;
  }
  if (lane& wanted = lane_of(fresh); wanted.first != nullptr) {
    wanted.queue.push_back(fresh);
    fresh.is_queued_ = fresh.had_to_queue_ = true;
    return admission::queued;
  }
  give_lane(fresh);
  return admission::go_ahead;
}

int open_file::refusal_of(const transfer& candidate) const noexcept {
  if (is_closed_) {
    return -EBADF;
  }
  return refuses_writes_ && is_output(candidate.action) ? refused_write : 0;
}

void open_file::give_lane(transfer& next) noexcept {
  lane_of(next).first = &next;
  // A driver takes its time over such reads, but must not for a task in a hurry.
  if ((is_drained_ || is_bulky_) && is_stream_socket(kind_) && !is_output(next.action) &&
      next.home().level() != priority::high) {
    next.is_drained = is_drained_;
    next.is_bulk = is_bulky_;
  }
  if (next.action == verb::receive) {
    // What a block has no room for of a datagram is lost.
    next.length =
        is_bulky_ || kind_ == medium::datagram_socket ? large_block_size : small_block_size;
  }
}

transfer* open_file::pass_lane_on(transfer& done) noexcept {
  std::unique_lock lock{lock_};
  learn_from(done);
  lane& freed = lane_of(done);
  freed.first = nullptr;
  intrusive_list<transfer> refused;
  while (transfer* const next = freed.queue.pop_front()) {
    next->is_queued_ = false;
    next->result = refusal_of(*next);
    if (next->result == 0) {
      give_lane(*next);
      break;
    }
    refused.push_back(*next);
  }
  transfer* const successor = freed.first;

  // An error needs the name, and a canceller looks for what has queued. Anything else has done with
  // the file, and saves taking the lock again.
  done.holds_file_ = done.result < 0 || done.had_to_queue_;
  if (done.holds_file_) {
    lock.unlock();
  } else {
    let_go(std::move(lock));
  }
  while (transfer* const unlucky = refused.pop_front()) {
    unlucky->waiter_->wake();
  }
  return successor;
}

void open_file::learn_from(const transfer& done) noexcept {
  if (done.action == verb::accept) {
    return;  // Its result is no count of bytes.
  }
  if (!is_output(done.action)) {
    is_drained_ = done.result > 0 && std::cmp_less(done.result, done.length);
    is_bulky_ = std::cmp_greater_equal(done.result, small_block_size);
  } else if (done.result < 0) [[unlikely]] {
    interrupted_write_ = done.total_;
    refuses_writes_ = done.total_ != 0 && done.was_stopped();
  }
}

bool open_file::try_unqueue(transfer& unwanted) noexcept {
  std::unique_lock lock{lock_};
  if (!unwanted.is_queued_) {
    return false;
  }
  lane_of(unwanted).queue.erase(unwanted);
  unwanted.holds_file_ = false;
  let_go(std::move(lock));
  return true;
}

void open_file::close() noexcept {
  std::unique_lock lock{lock_};
  is_closed_ = true;
  for (const lane& busy : lanes_) {
    if (busy.first != nullptr) {
      busy.first->cancel();
    }
  }
  let_go(std::move(lock));
}

void open_file::let_go() noexcept {
  let_go(std::unique_lock{lock_});
}

void open_file::let_go(std::unique_lock<spin_lock>&& lock) noexcept {
  const bool was_last = --holders_ == 0;
  lock.unlock();
  if (was_last) {
    delete this;
  }
}

std::size_t open_file::take_interrupted_write() noexcept {
  const std::lock_guard lock{lock_};
  refuses_writes_ = false;
  return std::exchange(interrupted_write_, 0);
}

}  // namespace whorl::detail
