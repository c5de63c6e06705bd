#pragma once

#include <whorl/base/moved.hpp>
#include <whorl/base/result.hpp>
#include <whorl/core/outcome.hpp>
#include <whorl/core/worker_stack.hpp>

#include <concepts>
#include <memory>
#include <new>
#include <optional>
#include <system_error>
#include <type_traits>
#include <utility>

namespace whorl {

/// What a channel can carry. Values are moved under a lock, where a throw would lose one; put
/// anything else in a `std::unique_ptr`.
template <class T>
concept sendable = std::same_as<T, std::decay_t<T>> && std::is_nothrow_move_constructible_v<T>;

namespace detail {

/// An argument that a `T` can be sent from.
template <class Value, class T>
concept sendable_as = std::convertible_to<Value, T>;

template <class Value, class T>
concept rvalue_of = requires(Value& value) {
  { pass<Value>(value) } -> std::same_as<T&&>;
};

/// A value on its way into a channel. An rvalue stays where it is until it has been accepted, so
/// that a send that fails leaves it with the sender. Anything else is copied.
template <class T>
class parcel {
 public:
  template <sendable_as<T> Value>
  parcel(std::in_place_t /*tag*/, Value&& given) {
    if constexpr (rvalue_of<Value, T>) {
      T&& value = pass<Value>(given);
      // In `return ch.send(make_value());` the value is gone before the send is awaited.
      if (is_on_worker_stack(std::addressof(value))) {
        owned_.emplace(std::move(value));
      } else {
        borrowed_ = std::addressof(value);
      }
    } else {
      owned_.emplace(pass<Value>(given));
    }
  }

  T& contents() noexcept { return borrowed_ != nullptr ? *borrowed_ : *owned_; }

 private:
  T* borrowed_ = nullptr;
  std::optional<T> owned_;
};

/// Moving such a value takes nothing from the sender.
template <class T>
  requires std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>
class parcel<T> {
 public:
  template <sendable_as<T> Value>
  parcel(std::in_place_t /*tag*/, Value&& given) : copy_(static_cast<T>(pass<Value>(given))) {}

  T& contents() noexcept { return copy_; }

 private:
  T copy_;
};

/// What came of offering a value.
enum class delivery : unsigned char { accepted, full, closed, out_of_memory };

/// The failure of a send that ended as `refusal`.
failure explain(delivery refusal) noexcept;

inline outcome<> outcome_of(delivery ended) noexcept {
  if (ended != delivery::accepted) [[unlikely]] {
    return explain(ended);
  }
  return {};
}

/// The error of a `try_send` or `try_receive`.
inline std::error_code why_not_now(bool is_closed) noexcept {
  return std::make_error_code(is_closed ? std::errc::broken_pipe
                                        : std::errc::operation_would_block);
}

/// A `try_send`: `offer` gets the rvalue itself, or a copy of anything else.
template <class T, sendable_as<T> Value, std::invocable<T&> Offer>
result<> try_deliver(Value&& value, Offer offer) {
  if constexpr (rvalue_of<Value, T>) {
    T&& offered = pass<Value>(value);
    const delivery ended = offer(offered);
    if (ended == delivery::out_of_memory) {
      throw std::bad_alloc{};
    }
    return ended == delivery::accepted ? result<>{std::in_place}
                                       : result<>{why_not_now(ended == delivery::closed)};
  } else {
    return try_deliver<T>(static_cast<T>(pass<Value>(value)), offer);
  }
}

}  // namespace detail
}  // namespace whorl
