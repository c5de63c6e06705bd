#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/base/quantity.hpp>
#include <whorl/base/result.hpp>
#include <whorl/sync/channel_operations.hpp>

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

namespace whorl {

/// The capacity of a channel whose senders never wait.
inline constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

/// Carries values from any number of senders to any number of receivers, in order. Waiting senders
/// and receivers are served in the order in which they came.
///
/// This is a handle: copies share the channel, and none is ever empty. Any thread may use one, and
/// a plain thread waits with `sync_wait`. A handle must outlive the operations made from it.
template <class T>
class channel {
 public:
  using value_type = T;

  /// Buffers up to `capacity` values, in memory that is taken and given back as they come and go.
  /// With 0, a sender waits until a receiver has its value.
  explicit channel(quantity capacity = 0)
      : state_{std::make_shared<detail::channel_state<T>>(capacity)} {
    static_assert(sendable<T>,
                  "A channel's values must be objects that move without throwing. Mark the move "
                  "constructor noexcept, or send a std::unique_ptr.");
  }
  channel(const channel&) = default;
  channel& operator=(const channel&) = default;

  /// Waits until the channel accepts `value`. Throws `system_error(broken_pipe)` if it is closed
  /// first, and `cancelled` if cancelled. An rvalue is moved from only when it is accepted, so it
  /// must last until the await ends, as a temporary in the `co_await` expression does.
  template <detail::sendable_as<T> Value = T>
  [[nodiscard]] detail::send_operation<T> send(Value&& value) const {
    detail::refuse_fragile_temporaries<Value>();
    return {*state_, std::forward<Value>(value)};
  }

  /// Waits for a value, and gives a `std::optional<T>`, which is empty once the channel is closed
  /// and drained. Cancelling it throws `cancelled`, and takes nothing.
  [[nodiscard]] detail::receive_operation<T> receive() const noexcept {
    return detail::receive_operation<T>{*state_};
  }

  /// As `receive`, but gives a `std::vector<T>` of all that is there, up to `limit`. Throws
  /// `usage_error` if that is 0.
  [[nodiscard]] detail::batch_operation<T> receive_batch(quantity limit) const {
    detail::expects(limit != 0, "receive_batch needs a limit of at least 1");
    return {*state_, limit};
  }

  /// Sends without waiting. The error is `operation_would_block` if there is no room, and
  /// `broken_pipe` if the channel is closed; an rvalue is then left as it was.
  template <detail::sendable_as<T> Value = T>
  result<> try_send(Value&& value) const {
    return detail::try_deliver<T>(std::forward<Value>(value), [this](T& offered) {
      wait_lock::guard held{state_->lock};
      return state_->offer(offered, held);
    });
  }

  /// Receives without waiting. The error is `operation_would_block` if there is no value yet, and
  /// `broken_pipe` if the channel is closed and drained.
  result<T> try_receive() const {
    std::optional<T> received;
    if (wait_lock::guard held{state_->lock}; !state_->take(received, held)) {
      return result<T>{detail::why_not_now(state_->is_closed)};
    }
    return result<T>{std::in_place, std::move(*received)};
  }

  /// Fails all sends, waiting and future. Receivers get what is buffered, and then the end. Closing
  /// again does nothing.
  void close() const noexcept {
    wait_lock::guard held{state_->lock};
    state_->is_closed = true;
    state_->senders.serve(held);
    state_->receivers.serve(held);
  }

  /// Whether it has been closed. Values may still be waiting to be received.
  [[nodiscard]] bool is_closed() const noexcept {
    const wait_lock::guard held{state_->lock};
    return state_->is_closed;
  }

  /// How many values are buffered just now.
  [[nodiscard]] std::size_t size() const noexcept {
    const wait_lock::guard held{state_->lock};
    return state_->buffer.size();
  }

  /// How many values it can hold before a sender has to wait.
  [[nodiscard]] std::size_t capacity() const noexcept { return state_->capacity; }

 private:
  std::shared_ptr<detail::channel_state<T>> state_;
};

}  // namespace whorl
