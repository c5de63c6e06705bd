#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/core/owned_coroutine.hpp>
#include <whorl/core/yieldable.hpp>

#include <coroutine>
#include <cstddef>
#include <exception>
#include <iterator>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

namespace whorl {

/// A coroutine that yields values on demand: a move-only input view, which can be walked once and
/// needs no runtime. `T` is an object type, whose values the consumer may move from, or an lvalue
/// reference. It cannot await. Destroying it destroys its locals. One thread may use it at a time.
template <class T>
class [[nodiscard]] generator : public std::ranges::view_interface<generator<T>> {
  static_assert(std::is_object_v<T> || std::is_lvalue_reference_v<T>);

 public:
  class promise_type;
  class iterator;

  /// Runs to the first `co_yield`. Throws what the body throws, and `usage_error` if the generator
  /// has been walked or moved from.
  iterator begin() {
    detail::expects(body_ && !std::exchange(body_->has_begun_, true),
                    "a generator can be walked once, and not after it has been moved from");
    body_->advance();
    return iterator{*body_};
  }

  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  explicit generator(promise_type& body) noexcept : body_{&body} {}

  detail::owned_coroutine<promise_type> body_;
};

template <class T>
class generator<T>::promise_type : public detail::pooled_frame {
 public:
  generator get_return_object() noexcept { return generator{*this}; }
  std::suspend_always initial_suspend() const noexcept { return {}; }
  std::suspend_always final_suspend() const noexcept { return {}; }
  void return_void() const noexcept {}
  void unhandled_exception() noexcept { thrown_ = std::current_exception(); }

  template <detail::yieldable_as<T> U = std::remove_cvref_t<T>>
  std::suspend_always yield_value(U&& value) {
    detail::hand_out<T, U>(current_, value);
    return {};
  }

  template <class U>
  std::suspend_never await_transform(U&& /*operand*/) noexcept {
    static_assert(!std::is_same_v<U, U>, "A generator cannot co_await. Use an async_generator.");
    return {};
  }

 private:
  friend generator;

  void advance() {
    const auto self = std::coroutine_handle<promise_type>::from_promise(*this);
    detail::expects(!self.done(), "advanced a generator past its end");
    current_.reset();
    self.resume();
    if (thrown_) [[unlikely]] {
      std::rethrow_exception(std::exchange(thrown_, nullptr));
    }
  }

  /// Empty once the body has ended.
  std::optional<detail::stored_t<T>> current_;
  std::exception_ptr thrown_;
  bool has_begun_ = false;
};

template <class T>
class generator<T>::iterator {
  using reference = std::conditional_t<std::is_reference_v<T>, T, std::remove_cv_t<T>&&>;

 public:
  using value_type = std::remove_cvref_t<T>;
  using difference_type = std::ptrdiff_t;

  /// Valid until the iterator is advanced. Throws `usage_error` at the end.
  reference operator*() const {
    auto& current = body_->current_;
    if (!current) [[unlikely]] {
      detail::throw_usage_error("read a generator at its end");
    }
    return std::move(*current);
  }

  /// Throws what the body throws, after which the iterator is at the end.
  iterator& operator++() {
    body_->advance();
    return *this;
  }
  void operator++(int) { ++*this; }

  bool operator==(std::default_sentinel_t /*end*/) const noexcept { return !body_->current_; }

 private:
  friend generator;
  explicit iterator(promise_type& body) noexcept : body_{&body} {}

  promise_type* body_;
};

}  // namespace whorl
