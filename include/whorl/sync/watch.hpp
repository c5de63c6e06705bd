#pragma once

#include <whorl/sync/queued_operation.hpp>

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

namespace whorl {

/// Holds the latest of a series of values, such as a configuration, for readers that care about no
/// earlier one. Setting it never waits.
///
/// This is a handle: copies share the value, and none is ever empty. Any thread may use one.
template <std::copy_constructible T>
class watch {
 public:
  class reader;
  class next_operation;

  explicit watch(T initial) : state_{std::make_shared<state>(std::move(initial))} {}
  watch(const watch&) = default;
  watch& operator=(const watch&) = default;

  /// Replaces the value and wakes the readers. Throws `system_error(broken_pipe)` if it is closed.
  void set(T value) const {
    std::shared_ptr<const T> boxed = std::make_shared<T>(std::move(value));
    if (wait_lock::guard held{state_->lock}; !state_->is_closed) {
      state_->latest.swap(boxed);
      ++state_->version;
      state_->readers.serve_out_of_turn(held);
      return;
    }
    throw std::system_error{std::make_error_code(std::errc::broken_pipe), "set on a closed watch"};
  }

  /// A copy of the latest value.
  [[nodiscard]] T get() const { return *latest(); }

  /// Says that the value will not change again. Closing again does nothing.
  void close() const noexcept {
    wait_lock::guard held{state_->lock};
    state_->is_closed = true;
    state_->readers.serve(held);
  }

  /// A reader that has seen no value yet.
  [[nodiscard]] reader subscribe() const noexcept { return reader{*this}; }

 private:
  /// The value is boxed so that it is neither copied nor destroyed under the lock.
  struct state {
    explicit state(T&& initial) : latest{std::make_shared<T>(std::move(initial))} {}

    wait_lock lock;
    bool is_closed = false;
    std::uint64_t version = 1;
    std::shared_ptr<const T> latest;
    wait_queue readers{lock, "a watch"};
  };

  std::shared_ptr<const T> latest() const noexcept {
    const wait_lock::guard held{state_->lock};
    return state_->latest;
  }

  std::shared_ptr<state> state_;
};

/// Remembers which value of a `watch` it saw last. A copy goes on from the same place.
template <std::copy_constructible T>
class watch<T>::reader {
 public:
  /// Waits for a value that this reader has not seen, and gives a `std::optional<T>` with the
  /// latest. That is empty once the watch is closed and its last value seen. Cancelling it throws
  /// `cancelled`. It has then seen nothing, and nor has it if copying the value throws.
  [[nodiscard]] next_operation next() noexcept { return next_operation{*this}; }

 private:
  friend class watch;

  explicit reader(const watch& source) noexcept : source_{source} {}

  watch source_;
  std::uint64_t seen_ = 0;
};

template <std::copy_constructible T>
class watch<T>::next_operation final : public queued_operation<std::optional<T>> {
 public:
  explicit next_operation(reader& owner) noexcept
      : queued_operation<std::optional<T>>{owner.source_.state_->readers}, reader_{&owner} {}

 private:
  state& source() const noexcept { return *reader_->source_.state_; }
  [[nodiscard]] bool has_news() const noexcept { return reader_->seen_ != source().version; }

  bool try_complete(wait_lock::guard& /*held*/) noexcept override {
    complete();
    return value_ != nullptr || source().is_closed;
  }
  [[nodiscard]] bool is_ready() const noexcept override { return has_news() || source().is_closed; }
  void complete() noexcept override {
    if (has_news()) {
      reader_->seen_ = source().version;
      value_ = source().latest;
    }
  }
  outcome<std::optional<T>> finish() override {
    try {
      return value_ ? std::optional<T>{*value_} : std::nullopt;
    } catch (...) {
      unsee();
      throw;
    }
  }

  void unsee() noexcept {
    wait_lock::guard held{source().lock};
    if (value_ == source().latest) {
      reader_->seen_ = 0;
      source().readers.serve_out_of_turn(held);
    }
  }

  reader* reader_;
  std::shared_ptr<const T> value_;
};

}  // namespace whorl
