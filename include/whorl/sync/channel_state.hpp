#pragma once

// One lock guards a channel's buffer and both its queues. Receivers wait only while the buffer is
// empty, and senders only while it is full, so a newcomer never overtakes a waiter. A value goes
// from sender to buffer, buffer to receiver, or sender to receiver in one step under the lock; at
// no time is it with an operation that could still be withdrawn.

#include <whorl/sync/parcel.hpp>
#include <whorl/sync/segment_queue.hpp>
#include <whorl/sync/wait_queue.hpp>

#include <cstddef>
#include <optional>
#include <utility>

namespace whorl::detail {

template <class T>
class send_entry;
template <class T>
class receive_entry;

/// What the handles of a channel share. All of it is used with `lock` held.
template <class T>
struct channel_state {
  explicit channel_state(std::size_t room) noexcept : capacity{room}, buffer{room} {}

  /// Moves from `value` only if it is accepted.
  [[gnu::always_inline]] delivery offer(T& value, wait_lock::guard& held) noexcept {
    if (is_closed) [[unlikely]] {
      return delivery::closed;
    }
    if (queue_entry* const receiver = receivers.serve_first(held)) {
      static_cast<receive_entry<T>*>(receiver)->received.emplace(std::move(value));
      return delivery::accepted;
    }
    return has_room() ? store(value) : delivery::full;
  }

  /// Takes the next value, if there is one.
  [[gnu::always_inline]] bool take(std::optional<T>& into, wait_lock::guard& held) noexcept {
    if (buffer.size() != 0) {
      buffer.pop_into(into);
      senders.serve(held);
      return true;
    }
    if (queue_entry* const sender = senders.serve_first(held)) {
      into.emplace(static_cast<send_entry<T>*>(sender)->hand_over());
      return true;
    }
    return false;
  }

  [[nodiscard]] bool has_room() const noexcept { return buffer.size() < capacity; }

  delivery store(T& value) noexcept {
    return buffer.push(value) ? delivery::accepted : delivery::out_of_memory;
  }

  wait_lock lock;
  bool is_closed = false;
  const std::size_t capacity;
  segment_queue<T> buffer;
  wait_queue receivers{lock, "a channel, to receive"};
  wait_queue senders{lock, "a channel, to send"};
};

template <class T>
class send_entry : public queue_entry {
 public:
  /// For the receiver that has served this sender.
  T&& hand_over() noexcept {
    ended = delivery::accepted;
    return std::move(parcel_.contents());
  }

 protected:
  template <class Value>
  send_entry(channel_state<T>& to, Value&& value)
      : queue_entry{to.senders}, channel{&to}, parcel_{std::in_place, std::forward<Value>(value)} {}
  send_entry(send_entry&&) noexcept = default;
  ~send_entry() = default;

  [[gnu::always_inline]] bool try_complete(wait_lock::guard& held) noexcept final {
    ended = channel->offer(parcel_.contents(), held);
    return ended != delivery::full;
  }
  [[nodiscard]] bool is_ready() const noexcept final {
    return channel->is_closed || channel->has_room();
  }
  void complete() noexcept final {
    ended = channel->is_closed ? delivery::closed : channel->store(parcel_.contents());
  }

  channel_state<T>* channel;
  delivery ended = delivery::full;

 private:
  parcel<T> parcel_;
};

template <class T>
class receive_entry : public queue_entry {
 public:
  /// Stays empty if the channel is closed and drained.
  std::optional<T> received;

 protected:
  explicit receive_entry(channel_state<T>& from) noexcept
      : queue_entry{from.receivers}, channel{&from} {}
  receive_entry(receive_entry&& unstarted) noexcept : receive_entry{*unstarted.channel} {}
  ~receive_entry() = default;

  [[gnu::always_inline]] bool try_complete(wait_lock::guard& held) noexcept final {
    return channel->take(received, held) || channel->is_closed;
  }
  [[nodiscard]] bool is_ready() const noexcept final { return channel->is_closed; }

  channel_state<T>* channel;
};

}  // namespace whorl::detail
