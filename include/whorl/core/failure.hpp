#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace whorl {

/// Receives a failure that has no caller to reach. It may be called from several threads at once.
using error_handler = std::function<void(std::exception_ptr)>;

/// Why an operation gave no value: cancellation, an error code, or an exception. It is one word,
/// and making or passing one throws nothing. One thread may use it at a time.
class [[nodiscard]] failure {
 public:
  /// An error that will be thrown as `std::system_error(code, context)`. If there is no memory to
  /// copy `context`, the failure is a `std::bad_alloc`.
  failure(std::error_code code, std::string_view context) noexcept;
  failure(std::errc code, std::string_view context) noexcept
      : failure{std::make_error_code(code), context} {}

  /// The failure that is thrown as `cancelled`.
  static failure cancellation() noexcept { return failure{cancelled_word}; }

  /// The exception being handled, which may be `cancelled`.
  static failure current_exception() noexcept;

  failure(failure&& other) noexcept : word_{std::exchange(other.word_, cancelled_word)} {}
  failure& operator=(failure other) noexcept {
    std::swap(word_, other.word_);
    return *this;
  }
  ~failure() {
    if (word_ > success_word) [[unlikely]] {
      release(word_);
    }
  }

  /// Whether `raise` would throw `cancelled`.
  [[nodiscard]] bool is_cancellation() const noexcept { return word_ == cancelled_word; }

  /// The code of a `std::system_error`; empty for cancellation and for any other exception.
  [[nodiscard]] std::error_code code() noexcept;

  /// What `raise` throws.
  [[nodiscard, gnu::cold]] std::exception_ptr exception() noexcept;

  /// Another failure with the same exception object.
  failure share() noexcept;

  /// Throws `cancelled`, the `std::system_error` or the exception.
  [[noreturn, gnu::always_inline]] void raise() {
    // Inlined, since unwinding takes time for each function, and twice as much for one that cleans
    // up.
    std::rethrow_exception(exception());
  }

  /// Has `handler` called if this failure is destroyed with nobody having asked what it is.
  void report_if_unread(std::shared_ptr<const error_handler> handler) noexcept;

 private:
  template <class T>
  friend class outcome;
  struct record;

  // Any other word is the address of a record.
  static constexpr std::uintptr_t cancelled_word = 0;
  static constexpr std::uintptr_t success_word = 1;

  explicit failure(std::uintptr_t word) noexcept : word_{word} {}
  static failure holding(std::error_code code, std::string_view context,
                         std::exception_ptr thrown) noexcept;
  static void release(std::uintptr_t word) noexcept;
  record* read() const noexcept;

  std::uintptr_t word_;
};

}  // namespace whorl
