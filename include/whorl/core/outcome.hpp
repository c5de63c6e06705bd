#pragma once

#include <whorl/base/stored.hpp>
#include <whorl/core/failure.hpp>

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>
#include <variant>

namespace whorl {
namespace detail {

/// Room for a value whose lifetime somebody else looks after.
template <class T>
union cell {
  cell() noexcept {}  // NOLINT(modernize-use-equals-default): that may be deleted.
  ~cell() {}          // NOLINT(modernize-use-equals-default): likewise.

  template <class... Args>
  void emplace(Args&&... args) {
    std::construct_at(std::addressof(value), std::forward<Args>(args)...);
  }

  T value;
};

/// What `void` needs of a cell. It takes no room.
struct no_cell {
  void emplace(std::monostate /*nothing*/ = {}) noexcept {}

  [[gnu::visibility("default")]] static inline constinit std::monostate value;
};

}  // namespace detail

/// How an operation ended: with a value or with a `failure`. Code that builds operations passes
/// these around, so that nothing is thrown until a user's `co_await` asks for the value.
template <class T = void>
class [[nodiscard]] outcome {
  using stored = detail::stored_t<T>;

 public:
  using value_type = T;

  outcome() noexcept
    requires std::is_void_v<T>
      : state_{failure::success_word} {}

  template <class U = stored>
    requires(!std::is_void_v<T> && !std::same_as<std::remove_cvref_t<U>, failure> &&
             !std::same_as<std::remove_cvref_t<U>, outcome> && std::convertible_to<U, stored>)
  outcome(U&& value)  // NOLINT(*-explicit-*): `co_return value;`
      : state_{failure::success_word} {
    cell_.emplace(std::forward<U>(value));
  }

  outcome(failure why) noexcept  // NOLINT(*-explicit-*): `co_return failure{...};`
      : state_{std::move(why)} {
    // Unless it is told so, g++ warns that the value may be read uninitialised.
    if (has_value()) {
      __builtin_unreachable();
    }
  }

  outcome(outcome&& other) noexcept(std::is_nothrow_move_constructible_v<stored>)
      : state_{failure::cancellation()} {
    *this = std::move(other);
  }

  outcome& operator=(outcome&& other) noexcept(std::is_nothrow_move_constructible_v<stored>) {
    if (other.has_value()) {
      fail(failure::cancellation());
      emplace(std::move(other.cell_.value));
    } else {
      fail(std::move(other.state_));
    }
    return *this;
  }

  ~outcome() { destroy_value(); }

  /// Whether it holds a value, and not a failure.
  [[nodiscard]] bool has_value() const noexcept { return state_.word_ == failure::success_word; }
  explicit operator bool() const noexcept { return has_value(); }
  [[nodiscard]] bool is_cancellation() const noexcept { return state_.is_cancellation(); }

  /// The value, which must be there.
  detail::value_t<T>& operator*() noexcept { return cell_.value; }
  auto* operator->() noexcept { return std::addressof(**this); }

  /// The failure, which must be there.
  failure& error() noexcept { return state_; }

  /// Moves the failure out, to pass it on: `if (!got) co_return got.take_error();`
  failure take_error() noexcept { return std::move(state_); }

  /// Moves the value out, or throws the failure.
  T take() {
    if (!has_value()) [[unlikely]] {
      state_.raise();
    }
    return static_cast<T>(std::move(cell_.value));
  }

  /// Makes the value in place. The outcome must be a cancellation, as a fresh one is.
  template <class... Args>
  void emplace(Args&&... args) {
    cell_.emplace(std::forward<Args>(args)...);
    state_.word_ = failure::success_word;
  }

  /// Replaces whatever it holds with `why`.
  void fail(failure why) noexcept {
    destroy_value();
    state_ = std::move(why);
  }

 private:
  void destroy_value() noexcept {
    if constexpr (!std::is_trivially_destructible_v<stored>) {
      if (has_value()) {
        std::destroy_at(std::addressof(cell_.value));
      }
    }
  }

  failure state_;
  [[no_unique_address]] std::conditional_t<std::is_void_v<T>, detail::no_cell, detail::cell<stored>>
      cell_;
};

}  // namespace whorl
