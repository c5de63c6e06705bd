#pragma once

// The two ends share one record, which a lock guards. The first end to go closes it, and the second
// frees it. Sending is a way for the sender to go, so that it takes the lock only once.

#include <whorl/base/contract.hpp>
#include <whorl/base/result.hpp>
#include <whorl/core/frame_pool.hpp>
#include <whorl/sync/direct_operation.hpp>
#include <whorl/sync/parcel.hpp>

#include <memory>
#include <optional>
#include <system_error>
#include <utility>

namespace whorl {
namespace detail {

template <class T>
struct oneshot_state : pooled {
  /// For an end that goes, and leaves `offered` if that is not null. False if the other end has
  /// gone already: then nothing is moved from, and this is freed.
  bool close(T* offered = nullptr) noexcept {
    if (wait_lock::guard held{lock}; !std::exchange(is_closed, true)) {
      if (offered != nullptr) {
        value.emplace(std::move(*offered));
      }
      receivers.serve(held);
      return true;
    }
    delete this;
    return false;
  }

  /// With the lock held.
  bool take(std::optional<T>& into) noexcept {
    if (value) {
      into.emplace(std::move(*value));
      value.reset();
    }
    return into.has_value();
  }

  wait_lock lock;
  bool is_closed = false;
  std::optional<T> value;
  wait_queue receivers{lock, "a oneshot"};
};

struct close_oneshot {
  void operator()(auto* state) const noexcept { state->close(); }
};

template <class T>
using oneshot_end = std::unique_ptr<oneshot_state<T>, close_oneshot>;

template <class T>
oneshot_state<T>& state_of(const oneshot_end<T>& end) {
  expects(end != nullptr, "used an end of a oneshot that was moved from or has sent");
  return *end;
}

template <class T>
class oneshot_operation final : public direct_operation<oneshot_operation<T>, T> {
 public:
  explicit oneshot_operation(oneshot_state<T>& from) noexcept
      : oneshot_operation::direct_operation{from.receivers}, state_{&from} {}

 private:
  friend direct_operation<oneshot_operation, T>;

  [[nodiscard]] bool is_ready() const noexcept override { return state_->is_closed; }
  void complete() noexcept override { state_->take(received_); }

  outcome<T> finish() override {
    if (!received_) {
      return failure{std::errc::broken_pipe,
                     "a oneshot's sender ended without sending, or its value was taken before"};
    }
    return std::move(*received_);
  }

  oneshot_state<T>* state_;
  std::optional<T> received_;
};

}  // namespace detail

/// The end of a `oneshot` that sends. If it ends without sending, the receiver gets an error.
template <class T>
class oneshot_sender {
 public:
  /// Sends without waiting, from any thread. The error is `broken_pipe` if the receiver has ended;
  /// an rvalue is then left as it was. Throws `usage_error` the second time.
  template <detail::sendable_as<T> Value = T>
  result<> send(Value&& value) {
    detail::oneshot_state<T>& state = detail::state_of(end_);
    // The receiver may destroy this sender as soon as it has the value.
    detail::oneshot_end<T> spent = std::move(end_);
    return detail::try_deliver<T>(std::forward<Value>(value), [&](T& offered) {
      static_cast<void>(spent.release());
      return state.close(std::addressof(offered)) ? detail::delivery::accepted
                                                  : detail::delivery::closed;
    });
  }

  /// Whether the receiver has ended, so that nobody wants the value.
  [[nodiscard]] bool is_abandoned() const {
    detail::oneshot_state<T>& state = detail::state_of(end_);
    const wait_lock::guard held{state.lock};
    return state.is_closed;
  }

 private:
  template <class>
  friend struct oneshot;

  explicit oneshot_sender(detail::oneshot_state<T>& shared) noexcept : end_{&shared} {}

  detail::oneshot_end<T> end_;
};

/// The end of a `oneshot` that receives. Any thread may use it.
template <class T>
class oneshot_receiver {
 public:
  /// Waits for the value. Throws `system_error(broken_pipe)` if the sender ends without sending, or
  /// the value has been taken. Cancelling it throws `cancelled`, and leaves the value for later.
  [[nodiscard]] detail::oneshot_operation<T> receive() const {
    return detail::oneshot_operation<T>{detail::state_of(end_)};
  }

  /// As `channel::try_receive`.
  result<T> try_receive() const {
    detail::oneshot_state<T>& state = detail::state_of(end_);
    std::optional<T> taken;
    if (const wait_lock::guard held{state.lock}; !state.take(taken)) {
      return result<T>{detail::why_not_now(state.is_closed)};
    }
    return result<T>{std::in_place, std::move(*taken)};
  }

 private:
  template <class>
  friend struct oneshot;

  explicit oneshot_receiver(detail::oneshot_state<T>& shared) noexcept : end_{&shared} {}

  detail::oneshot_end<T> end_;
};

/// The two ends of a channel for one value, such as a reply. Move each to where it is needed.
template <class T>
struct oneshot {
  /// Throws `std::bad_alloc`.
  oneshot() : oneshot{*new detail::oneshot_state<T>} {
    static_assert(sendable<T>,
                  "A oneshot's value must move without throwing. Send a std::unique_ptr.");
  }

  /// Connected to each other.
  oneshot_sender<T> sender;
  oneshot_receiver<T> receiver;

 private:
  explicit oneshot(detail::oneshot_state<T>& shared) noexcept : sender{shared}, receiver{shared} {}
};

}  // namespace whorl
