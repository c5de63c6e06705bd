#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/base/quantity.hpp>
#include <whorl/base/result.hpp>
#include <whorl/sync/broadcast_state.hpp>
#include <whorl/sync/direct_operation.hpp>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

namespace whorl {

/// Gives every reader a copy of every value sent since it subscribed, all in the same order. A
/// value sent while there is no reader is dropped.
///
/// This is a handle: copies share the broadcast, and none is ever empty. Any thread may use one.
template <class T>
class broadcast {
  using state = detail::broadcast_state<T>;
  using box = typename state::box;
  using bookmark = typename state::bookmark;

 public:
  class reader;
  class send_operation;
  class receive_operation;

  /// A reader may fall `capacity` values behind before `policy` applies. Throws `usage_error` if
  /// that is 0.
  explicit broadcast(quantity capacity, slow_reader policy = slow_reader::holds_up_senders)
      : state_{std::make_shared<state>(capacity, policy)} {
    static_assert(sendable<T> && std::copy_constructible<T>,
                  "A broadcast's values must be copyable, and move without throwing. Send a "
                  "std::shared_ptr.");
    detail::expects(capacity != 0, "a broadcast needs a capacity of at least 1");
  }
  broadcast(const broadcast&) = default;
  broadcast& operator=(const broadcast&) = default;

  /// As `channel::send`. A send that fails or is cancelled reaches no reader.
  template <detail::sendable_as<T> Value = T>
  [[nodiscard]] send_operation send(Value&& value) const {
    detail::refuse_fragile_temporaries<Value>();
    return {*state_, std::forward<Value>(value)};
  }

  /// As `channel::try_send`.
  template <detail::sendable_as<T> Value = T>
  result<> try_send(Value&& value) const {
    return detail::try_deliver<T>(std::forward<Value>(value), [this](T& offered) {
      box wrapping = box::with_room();
      wait_lock::guard held{state_->lock};
      return state_->offer(offered, wrapping, held);
    });
  }

  /// As `channel::close`.
  void close() const noexcept {
    wait_lock::guard held{state_->lock};
    state_->is_closed = true;
    state_->senders.serve(held);
    state_->readers.serve(held);
  }

  /// A reader of all that is sent from now on.
  [[nodiscard]] reader subscribe() const noexcept { return reader{state_}; }

 private:
  std::shared_ptr<state> state_;
};

/// A subscription, which lasts as long as this does. Any thread may use it; tasks that share one
/// share its values out. Using one that was moved from throws `usage_error`.
template <class T>
class broadcast<T>::reader {
 public:
  reader(reader&&) noexcept = default;
  reader& operator=(reader other) noexcept {
    std::swap(state_, other.state_);
    std::swap(place_, other.place_);
    return *this;
  }
  ~reader() {
    if (state_) {
      unsubscribe();
    }
  }

  /// As `channel::receive`. If copying the value throws, it is there for the next receive.
  [[nodiscard]] receive_operation receive() { return {source(), place_}; }

  /// As `channel::try_receive`.
  result<T> try_receive() {
    box value;
    {
      wait_lock::guard held{source().lock};
      value = state_->take(place_, held);
      if (!value) {
        return result<T>{detail::why_not_now(state_->is_closed)};
      }
    }
    return result<T>{std::in_place, state_->copy_out(value, place_)};
  }

  /// How many values this reader has lost in all, under `slow_reader::misses_oldest`, before the
  /// one that it last received.
  [[nodiscard]] std::uint64_t missed() const {
    const wait_lock::guard held{source().lock};
    return place_.missed;
  }

 private:
  friend class broadcast;

  explicit reader(std::shared_ptr<state> from) noexcept : state_{std::move(from)} {
    const wait_lock::guard held{state_->lock};
    ++state_->reader_count;
    place_.next = state_->end();
  }

  state& source() const {
    detail::expects(state_ != nullptr, "used a broadcast reader that was moved from");
    return *state_;
  }

  void unsubscribe() noexcept {
    std::uint64_t end = 0;
    {
      const wait_lock::guard held{state_->lock};
      --state_->reader_count;
      end = state_->end();
    }
    // What was sent to this reader is dropped one value at a time, outside the lock.
    for (box dropped;; dropped = {}) {
      wait_lock::guard held{state_->lock};
      if (std::max(place_.next, state_->start()) >= end) {
        return;
      }
      dropped = state_->take(place_, held);
    }
  }

  std::shared_ptr<state> state_;
  bookmark place_;
};

template <class T>
class broadcast<T>::send_operation final : public detail::direct_operation<send_operation> {
 public:
  template <class Value>
  send_operation(state& to, Value&& value)
      : send_operation::direct_operation{to.senders},
        state_{&to},
        parcel_{std::in_place, std::forward<Value>(value)} {}

 private:
  friend detail::direct_operation<send_operation>;
  friend queued_operation<>;

  bool try_complete(wait_lock::guard& held) noexcept override {
    ended_ = state_->offer(parcel_.contents(), wrapping_, held);
    return ended_ != detail::delivery::full;
  }
  [[nodiscard]] bool is_ready() const noexcept override { return state_->lets_senders_through(); }
  void complete() noexcept override { ended_ = state_->append(parcel_.contents(), wrapping_); }
  outcome<> finish() override { return detail::outcome_of(ended_); }

  state* state_;
  box wrapping_ = box::with_room();
  detail::parcel<T> parcel_;
  detail::delivery ended_ = detail::delivery::full;
};

template <class T>
class broadcast<T>::receive_operation final
    : public detail::direct_operation<receive_operation, std::optional<T>> {
 public:
  receive_operation(state& from, bookmark& place) noexcept
      : receive_operation::direct_operation{from.readers}, state_{&from}, place_{&place} {}

 private:
  friend detail::direct_operation<receive_operation, std::optional<T>>;
  friend queued_operation<std::optional<T>>;

  bool try_complete(wait_lock::guard& held) noexcept override {
    value_ = state_->take(*place_, held);
    return value_ || state_->is_closed;
  }
  [[nodiscard]] bool is_ready() const noexcept override {
    return place_->next != state_->end() || !place_->returned.empty() || state_->is_closed;
  }
  void complete() noexcept override { value_ = state_->advance(*place_); }
  outcome<std::optional<T>> finish() override {
    return value_ ? std::optional<T>{state_->copy_out(value_, *place_)} : std::nullopt;
  }

  state* state_;
  bookmark* place_;
  box value_;
};

}  // namespace whorl
