#pragma once

// A broadcast keeps one log of the messages that some reader has yet to read, each with a count of
// such readers, and every reader has a position in it. One lock guards it all. Values are boxed,
// and a box leaves the log only in the hands of an operation, so that no value is copied or
// destroyed under the lock. Senders wait only while the log is full, and readers only at its end.

#include <whorl/sync/parcel.hpp>
#include <whorl/sync/shared_value.hpp>
#include <whorl/sync/wait_queue.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <new>
#include <utility>
#include <vector>

namespace whorl {

/// What a `broadcast` does when a reader is a whole capacity behind.
enum class slow_reader : unsigned char {
  holds_up_senders,  ///< Senders wait for it, and nothing is lost.
  misses_oldest,     ///< Senders never wait, and it loses its oldest message.
};

namespace detail {

/// What the handles of a broadcast share. All of it but `copy_out` is used with `lock` held.
template <class T>
class broadcast_state {
 public:
  /// Made empty before a send, so that the value stays with the sender until it is accepted.
  using box = shared_value<T>;

  /// A reader's place in the log.
  struct bookmark {
    std::uint64_t next = 0;
    std::uint64_t missed = 0;
    /// Messages that it has taken, and failed to copy. They come before the log's.
    std::vector<box> returned;
  };

  broadcast_state(std::size_t capacity, slow_reader policy)
      : capacity_{capacity}, policy_{policy} {}

  [[nodiscard]] std::uint64_t start() const noexcept { return start_; }
  [[nodiscard]] std::uint64_t end() const noexcept { return start_ + log_.size(); }

  [[nodiscard]] bool lets_senders_through() const noexcept {
    return is_closed || log_.size() < capacity_ || policy_ == slow_reader::misses_oldest;
  }

  /// Appends `value` in `wrapping`, which afterwards may hold a message that fell out instead.
  delivery append(T& value, box& wrapping) noexcept {
    if (is_closed) {
      return delivery::closed;
    }
    if (!lets_senders_through()) {
      return delivery::full;
    }
    try {
      log_.push_back({{}, reader_count});
    } catch (const std::bad_alloc&) {
      return delivery::out_of_memory;
    }
    wrapping.fill(std::move(value));
    if (reader_count != 0) {
      log_.back().value = std::move(wrapping);
    }
    if (log_.size() > capacity_) {
      wrapping = std::move(log_.front().value);
      log_.front().unread = 0;
    }
    trim();
    return delivery::accepted;
  }

  /// As `append`, and serves whoever that helps.
  delivery offer(T& value, box& wrapping, wait_lock::guard& held) noexcept {
    const delivery ended = append(value, wrapping);
    if (ended == delivery::accepted) {
      readers.serve_out_of_turn(held);
    }
    return ended;
  }

  /// The message at `place`, or nothing at the end of the log.
  box advance(bookmark& place) noexcept {
    if (!place.returned.empty()) [[unlikely]] {
      box oldest = std::move(place.returned.front());
      place.returned.erase(place.returned.begin());
      return oldest;
    }
    if (place.next < start_) {
      place.missed += start_ - std::exchange(place.next, start_);
    }
    if (place.next == end()) {
      return {};
    }
    message& next = log_[place.next++ - start_];
    box value = --next.unread == 0 ? std::move(next.value) : next.value;
    trim();
    return value;
  }

  /// As `advance`, and serves whoever that helps.
  box take(bookmark& place, wait_lock::guard& held) noexcept {
    box value = advance(place);
    while (senders.serve(held)) {
      readers.serve_out_of_turn(held);
    }
    return value;
  }

  /// A copy of a message that was taken at `place`. If copying throws, the message goes back.
  T copy_out(const box& taken, bookmark& place) {
    try {
      return *taken;
    } catch (...) {
      wait_lock::guard held{lock};
      ++place.missed;  // Stays so if there is no memory even for this.
      place.returned.push_back(taken);
      --place.missed;
      readers.serve_out_of_turn(held);
      throw;
    }
  }

  wait_lock lock;
  bool is_closed = false;
  std::size_t reader_count = 0;
  wait_queue readers{lock, "a broadcast, to receive"};
  wait_queue senders{lock, "a broadcast, to send"};

 private:
  struct message {
    box value;
    std::size_t unread;
  };

  void trim() noexcept {
    for (; !log_.empty() && log_.front().unread == 0; ++start_) {
      log_.pop_front();
    }
  }

  std::size_t capacity_;
  slow_reader policy_;
  std::deque<message> log_;
  /// The position of the first message in the log.
  std::uint64_t start_ = 0;
};

}  // namespace detail
}  // namespace whorl
