#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/stored.hpp>

#include <optional>
#include <system_error>
#include <utility>

namespace whorl {

/// A value or the error that took its place, shaped like `std::expected<T, std::error_code>`.
template <class T = void>
class [[nodiscard]] result {
  using reference = std::add_lvalue_reference_t<T>;
  using const_reference = std::add_lvalue_reference_t<const T>;

 public:
  using value_type = T;
  using error_type = std::error_code;

  template <class... Args>
  explicit result(std::in_place_t /*tag*/, Args&&... args)
      : value_{std::in_place, std::forward<Args>(args)...} {}

  explicit result(std::error_code error) noexcept
      : code_{error.value()}, category_{&error.category()} {}

  /// False if it holds an error.
  [[nodiscard]] bool has_value() const noexcept { return value_.has_value(); }
  explicit operator bool() const noexcept { return has_value(); }

  /// The error, or an empty code if there is a value.
  [[nodiscard]] std::error_code error() const noexcept {
    return category_ != nullptr ? std::error_code{code_, *category_} : std::error_code{};
  }

  /// The value. Throws `std::system_error` if there is none.
  reference value() & { return static_cast<reference>(checked(*this)); }
  const_reference value() const& { return static_cast<const_reference>(checked(*this)); }
  T value() && { return static_cast<T>(std::move(checked(*this))); }

  reference operator*() & { return value(); }
  const_reference operator*() const& { return value(); }
  T operator*() && { return std::move(*this).value(); }
  auto* operator->() { return std::addressof(value()); }
  auto* operator->() const { return std::addressof(value()); }

  /// The value, or `fallback` if there is none.
  template <std::convertible_to<T> U>
  T value_or(U&& fallback) const& {
    return has_value() ? value() : static_cast<T>(std::forward<U>(fallback));
  }
  template <std::convertible_to<T> U>
  T value_or(U&& fallback) && {
    return has_value() ? std::move(*this).value() : static_cast<T>(std::forward<U>(fallback));
  }

 private:
  static auto& checked(auto& self) {
    if (!self.value_.has_value()) {
      throw std::system_error{self.error()};
    }
    return *self.value_;
  }

  std::optional<detail::stored_t<T>> value_;
  // In parts, since making an empty `std::error_code` is a call into the standard library.
  int code_ = 0;
  const std::error_category* category_ = nullptr;
};

}  // namespace whorl
