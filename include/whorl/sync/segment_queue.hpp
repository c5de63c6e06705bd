#pragma once

#include <whorl/base/spin_lock.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <utility>

namespace whorl::detail {

/// A channel's buffer: a first-in first-out queue in linked segments. It is used under a spin lock,
/// so no step takes more than constant time. It allocates nothing until the first push, and keeps
/// only a few segments when empty.
template <class T>
class segment_queue {
 public:
  /// `longest` is the most that it will hold, and keeps a small queue's segments small.
  explicit segment_queue(std::size_t longest) noexcept
      : length_{std::min(longest, std::max<std::size_t>(segment_bytes / sizeof(slot), 4))} {}
  segment_queue(const segment_queue&) = delete;
  segment_queue& operator=(const segment_queue&) = delete;
  ~segment_queue() {
    while (size_ != 0) {
      std::optional<T> dropped;
      pop_into(dropped);
    }
    if (front_.end != nullptr) {
      delete[] (front_.end - length_);
    }
    while (spare_count_ != 0) {
      delete[] take_spare();
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// Moves from `value`, unless there is no memory for it.
  [[nodiscard]] bool push(T& value) noexcept {
    if (back_.at == back_.end && !add_segment()) [[unlikely]] {
      return false;
    }
    std::construct_at(std::addressof((back_.at++)->value), std::move(value));
    ++size_;
    return true;
  }

  /// The queue must not be empty.
  void pop_into(std::optional<T>& into) noexcept {
    if (front_.at == front_.end) [[unlikely]] {
      drop_segment();
    }
    T& oldest = (front_.at++)->value;
    into.emplace(std::move(oldest));
    std::destroy_at(std::addressof(oldest));
    --size_;
  }

 private:
  static constexpr std::size_t segment_bytes = 1000;
  static constexpr std::size_t spare_bytes = 16 * segment_bytes;

  /// A segment is `length_` slots for values, and then one that points to the next segment.
  union slot {
    slot() noexcept {}  // NOLINT(modernize-use-equals-default): that may be deleted.
    ~slot() {}          // NOLINT(modernize-use-equals-default)
    T value;
    slot* next;
  };

  struct cursor {
    slot* at = nullptr;
    slot* end = nullptr;
  };

  [[gnu::noinline]] bool add_segment() noexcept {
    slot* const added = spare_count_ != 0 ? take_spare() : new (std::nothrow) slot[length_ + 1];
    if (added == nullptr) {
      return false;
    }
    if (back_.end == nullptr) {
      front_ = {added, added + length_};
    } else {
      back_.end->next = added;
    }
    back_ = {added, added + length_};
    prefetch<1>(added);
    return true;
  }

  [[gnu::noinline]] void drop_segment() noexcept {
    slot* const next = front_.end->next;
    prefetch<0>(next);
    if (spare_count_ * length_ * sizeof(slot) < spare_bytes) {
      front_.end->next = std::exchange(spares_, front_.end - length_);
      ++spare_count_;
    } else {
      delete[] (front_.end - length_);
    }
    front_ = {next, next + length_};
  }

  slot* take_spare() noexcept {
    --spare_count_;
    return std::exchange(spares_, spares_[length_].next);
  }

  /// Another core may have used the segment last. Fetched one by one, each of its cache lines would
  /// hold up the next operation on the lock.
  template <int ToWrite>
  void prefetch(const slot* segment) const noexcept {
    const std::size_t bytes = std::min((length_ + 1) * sizeof(slot), segment_bytes + cache_line);
    for (std::size_t offset = 0; offset < bytes; offset += cache_line) {
      __builtin_prefetch(reinterpret_cast<const char*>(segment) + offset, ToWrite);
    }
  }

  std::size_t size_ = 0;
  cursor front_;
  cursor back_;
  std::size_t length_;
  slot* spares_ = nullptr;
  std::size_t spare_count_ = 0;
};

}  // namespace whorl::detail
