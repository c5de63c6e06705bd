#pragma once

#include <whorl/base/solitude.hpp>

#include <atomic>
#include <concepts>

namespace whorl::detail {

/// A `std::atomic` whose read-modify-writes are a plain load and store for a thread that is alone:
/// see solitude.hpp.
///
/// They always acquire and release. In a handshake where each side stores and then loads, one is a
/// full fence only if the other side's store is, or is followed by, a frugal read-modify-write too;
/// otherwise use `update_fenced`. A `store` may race only with one that changes nothing.
template <class T>
class frugal_atomic {
  static constexpr std::memory_order strongest = std::memory_order_seq_cst;

 public:
  constexpr explicit frugal_atomic(T initial) noexcept : value_{initial} {}

  [[nodiscard, gnu::always_inline]] T load(std::memory_order order = strongest) const noexcept {
    return value_.load(order);
  }
  [[gnu::always_inline]] void store(T desired, std::memory_order order = strongest) noexcept {
    value_.store(desired, order);
  }

  [[gnu::always_inline]] T exchange(T desired) noexcept {
    const solitude::section section;
    return section.is_alone() ? replace([=](T) { return desired; }) : value_.exchange(desired);
  }

  [[gnu::always_inline]] T fetch_add(T amount) noexcept
    requires std::unsigned_integral<T>
  {
    const solitude::section section;
    return section.is_alone() ? replace([=](T before) { return static_cast<T>(before + amount); })
                              : value_.fetch_add(amount);
  }
  [[gnu::always_inline]] T fetch_sub(T amount) noexcept
    requires std::unsigned_integral<T>
  {
    return fetch_add(static_cast<T>(T{0} - amount));
  }

  /// As `compare_exchange_strong`.
  [[gnu::always_inline]] bool compare_exchange(T& expected, T desired) noexcept {
    const T hoped = expected;
    expected = update([=](T before) { return before == hoped ? desired : before; });
    return expected == hoped;
  }

  /// Replaces the value with `change(value)`, and gives the value before. `change` may be called
  /// several times.
  template <std::regular_invocable<T> Change>
  [[gnu::always_inline]] T update(Change change) noexcept {
    const solitude::section section;
    return section.is_alone() ? replace(change) : replace_atomically(change);
  }

  /// As `update`, but sequentially consistent even for a thread that is alone.
  template <std::regular_invocable<T> Change>
  T update_fenced(Change change) noexcept {
    const solitude::section section;
    return replace_atomically(change);
  }

 private:
  [[gnu::always_inline]] T replace_atomically(auto change) noexcept {
    T before = value_.load(std::memory_order_relaxed);
    while (!value_.compare_exchange_weak(before, change(before))) {
    }
    return before;
  }

  [[gnu::always_inline]] T replace(auto change) noexcept {
    const T before = value_.load(std::memory_order_acquire);
    if (const T after = change(before); after != before) {
      value_.store(after, std::memory_order_release);
    }
    return before;
  }

  std::atomic<T> value_;
};

}  // namespace whorl::detail
