#pragma once

#include <whorl/sync/channel_state.hpp>
#include <whorl/sync/queued_operation.hpp>

#include <algorithm>
#include <cstddef>
#include <new>
#include <optional>
#include <utility>
#include <vector>

namespace whorl::detail {

template <class T>
class send_operation final : public queued_operation<void, send_entry<T>> {
 public:
  template <class Value>
  send_operation(channel_state<T>& to, Value&& value)
      : send_operation::queued_operation{to, std::forward<Value>(value)} {}

  [[gnu::always_inline]] bool await_ready() noexcept {
    return this->enter() && this->begin_as(*this, this->channel->lock);
  }
  [[gnu::always_inline]] void await_resume() {
    this->throw_if_cancelled();
    finish().take();
  }

 private:
  friend typename send_operation::queued_operation;

  outcome<> finish() override { return outcome_of(this->ended); }
};

template <class T>
class receive_operation final : public queued_operation<std::optional<T>, receive_entry<T>> {
 public:
  explicit receive_operation(channel_state<T>& from) noexcept
      : receive_operation::queued_operation{from} {}

  [[gnu::always_inline]] bool await_ready() noexcept {
    return this->enter() && this->begin_as(*this, this->channel->lock);
  }
  [[gnu::always_inline]] std::optional<T> await_resume() {
    this->throw_if_cancelled();
    // Piece by piece: copying the whole optional, just after its parts were stored, stalls the
    // core.
    // NOLINTNEXTLINE(bugprone-optional-value-conversion)
    return this->received ? std::optional<T>{std::move(*this->received)} : std::nullopt;
  }

 private:
  friend typename receive_operation::queued_operation;

  outcome<std::optional<T>> finish() override { return std::move(this->received); }
};

/// Waits for one value as a receive does, and then takes what else is there.
template <class T>
class batch_operation final : public queued_operation<std::vector<T>, receive_entry<T>> {
 public:
  batch_operation(channel_state<T>& from, std::size_t limit)
      : batch_operation::queued_operation{from}, limit_{limit} {
    // Room is always made before a value is taken, so that running out of memory loses none.
    batch_.reserve(std::min(limit, first_room));
  }

 private:
  static constexpr std::size_t first_room = 8;
  static constexpr std::size_t most_per_lock = 256;

  outcome<std::vector<T>> finish() override {
    if (this->received) {
      batch_.push_back(std::move(*this->received));
      while (batch_.size() < limit_ && make_room() && take_more()) {
      }
    }
    return std::move(batch_);
  }

  bool make_room() noexcept {
    try {
      if (batch_.size() == batch_.capacity()) {
        batch_.reserve(std::min(limit_, 2 * batch_.size()));
      }
      return true;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  /// False if the channel ran dry.
  bool take_more() {
    const std::size_t goal = std::min({limit_, batch_.capacity(), batch_.size() + most_per_lock});
    wait_lock::guard held{this->channel->lock};
    while (batch_.size() < goal && this->channel->take(this->received, held)) {
      batch_.push_back(std::move(*this->received));
    }
    return batch_.size() == goal;
  }

  std::size_t limit_;
  std::vector<T> batch_;
};

}  // namespace whorl::detail
