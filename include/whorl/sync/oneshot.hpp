#pragma once

#include <whorl/base/contract.hpp>
#include <whorl/sync/channel.hpp>

#include <optional>
#include <system_error>
#include <utility>

namespace whorl {
namespace detail {

/// One end of a channel, which it closes when it ends.
template <class T>
class channel_end {
 public:
  explicit channel_end(const channel<T>& shared) noexcept : channel_{shared} {}
  channel_end(channel_end&& other) noexcept : channel_{std::exchange(other.channel_, {})} {}
  channel_end& operator=(channel_end other) noexcept {
    channel_.swap(other.channel_);
    return *this;
  }
  ~channel_end() {
    if (channel_) {
      channel_->close();
    }
  }

  const channel<T>& get() const {
    expects(channel_.has_value(), "used an end of a oneshot that was moved from or has sent");
    return *channel_;
  }

 private:
  std::optional<channel<T>> channel_;
};

template <class T>
class oneshot_operation final : public queued_operation<T, receive_entry<T>> {
 public:
  explicit oneshot_operation(channel_state<T>& from) noexcept
      : oneshot_operation::queued_operation{from} {}

 private:
  outcome<T> finish() override {
    if (!this->received) {
      return failure{std::errc::broken_pipe,
                     "a oneshot's sender ended without sending, or its value was taken before"};
    }
    return std::move(*this->received);
  }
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
    // The receiver may destroy this sender as soon as it has the value.
    const detail::channel_end<T> spent = std::move(end_);
    return spent.get().try_send(std::forward<Value>(value));
  }

  /// Whether the receiver has ended, so that nobody wants the value.
  [[nodiscard]] bool is_abandoned() const { return end_.get().is_closed(); }

 private:
  template <class>
  friend struct oneshot;

  explicit oneshot_sender(const channel<T>& shared) noexcept : end_{shared} {}

  detail::channel_end<T> end_;
};

/// The end of a `oneshot` that receives. Any thread may use it.
template <class T>
class oneshot_receiver {
 public:
  /// Waits for the value. Throws `system_error(broken_pipe)` if the sender ends without sending, or
  /// the value has been taken. Cancelling it throws `cancelled`, and leaves the value for later.
  [[nodiscard]] detail::oneshot_operation<T> receive() const {
    return detail::oneshot_operation<T>{*end_.get().state_};
  }

  /// As `channel::try_receive`.
  result<T> try_receive() const { return end_.get().try_receive(); }

 private:
  template <class>
  friend struct oneshot;

  explicit oneshot_receiver(const channel<T>& shared) noexcept : end_{shared} {}

  detail::channel_end<T> end_;
};

/// The two ends of a channel for one value, such as a reply. Move each to where it is needed.
template <class T>
struct oneshot {
  oneshot() : oneshot{channel<T>{1}} {}

  /// Connected to each other.
  oneshot_sender<T> sender;
  oneshot_receiver<T> receiver;

 private:
  explicit oneshot(const channel<T>& shared) noexcept : sender{shared}, receiver{shared} {}
};

}  // namespace whorl
