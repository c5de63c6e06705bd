#pragma once

// One piece of I/O, as a driver sees it. It lives in the frame of the task that waits for it, and
// only its own completion says what happened and gives its memory back: a cancel is a hint that
// makes that completion come soon.
//
// A small lock ties a canceller to the driver that has the request. The canceller holds it while it
// tells the driver, and the driver takes it to `leave`. So no cancel outlives its request, and none
// can hit a later one at the same address.

#include <whorl/base/intrusive_list.hpp>
#include <whorl/base/spin_lock.hpp>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <mutex>

namespace whorl::detail {

class driver;

/// What is behind a descriptor, as far as that decides how to do I/O on it.
enum class medium : std::uint8_t {
  tcp,
  /// Any other socket that carries a stream.
  stream_socket,
  datagram_socket,
  /// A regular file or block device, which has no readiness to wait for.
  file,
  /// A pipe, terminal or the like, in non-blocking mode.
  pipe,
  /// The same, in a mode that is not ours to change.
  blocking_pipe,
};

constexpr bool is_stream_socket(medium kind) noexcept {
  return kind == medium::tcp || kind == medium::stream_socket;
}

constexpr bool is_socket(medium kind) noexcept {
  return is_stream_socket(kind) || kind == medium::datagram_socket;
}

/// What a request does, and what its `data` and `length` mean.
enum class verb : std::uint8_t {
  receive,        ///< Reads; if it gets bytes, `data` is a new `receive_block` of that length.
  read,           ///< Bytes.
  write,          ///< Bytes.
  read_message,   ///< A `msghdr`; of which only the vector counts, unless this is a socket.
  write_message,  ///< The same.
  read_batch,     ///< An array of `mmsghdr`.
  write_batch,    ///< The same.
  accept,         ///< Room for the peer's address. Gives a non-blocking descriptor.
  connect,        ///< The address.
  await_readable,
  await_writable,
};

constexpr bool is_output(verb action) noexcept {
  return action == verb::write || action == verb::write_message || action == verb::write_batch ||
         action == verb::connect || action == verb::await_writable;
}

/// The parameters of a request.
struct io_call {
  /// As an `offset`: wherever the descriptor stands.
  static constexpr std::uint64_t current_position = std::numeric_limits<std::uint64_t>::max();

  /// Lengths are 32 bits in a ring, and results 31.
  static constexpr std::uint32_t clamp_length(std::size_t bytes) noexcept {
    constexpr std::uint32_t longest = std::uint32_t{1} << 30U;
    return bytes < longest ? static_cast<std::uint32_t>(bytes) : longest;
  }

  void* data = nullptr;
  std::uint64_t offset = current_position;
  /// Never the same for two open files, so that a driver may keep notes on `fd`. Zero if unknown.
  std::uint64_t identity = 0;
  std::uint32_t length = 0;
  int fd = -1;
  verb action = verb::read;
  medium kind = medium::blocking_pipe;
  /// The last read was short, so there is no hurry to try: the peer has likely yet to answer.
  bool is_drained = false;
  /// The last read was large, so only a few such reads fit in the cache together.
  bool is_bulk = false;
};

/// It may be moved only before it is submitted. Its links are the driver's while it is in flight.
class request : public list_node, public io_call {
 public:
  /// Any thread. Makes this submission, and all later ones, end soon: with `-ECANCELED`, or with
  /// what they did in the meantime.
  void cancel() noexcept;

  // The rest is for drivers.

  /// Called once for each submission, after `leave`, with `result` set. It must not call the
  /// driver, and gives a request to submit next, which may be this one, or null.
  virtual request* complete() noexcept = 0;

  /// A hint that `complete` will be called soon, so that a batch can overlap its cache misses.
  virtual void prefetch() const noexcept {}

  /// Directs cancels to `taker`. False if the request is cancelled already, and must not start.
  [[nodiscard]] bool enter(driver& taker) noexcept {
    const std::lock_guard lock{lock_};
    driver_ = &taker;
    return !is_cancelled_;
  }

  /// True if the request is cancelled; any call of `driver::cancel` for it has returned by then.
  [[nodiscard]] bool leave() noexcept {
    const std::lock_guard lock{lock_};
    driver_ = nullptr;
    return is_cancelled_;
  }

  [[nodiscard]] bool is_cancelled() noexcept {
    const std::lock_guard lock{lock_};
    return is_cancelled_;
  }

  /// Whether `result` says that the request did nothing, because something stopped it.
  [[nodiscard]] bool was_stopped() const noexcept {
    return result == -ECANCELED || result == -EINTR;
  }

  enum class stage : std::uint8_t { posted, deferred, watched, in_ring, settled };

  /// What the system call would give, or minus its `errno`.
  int result = 0;
  stage progress = stage::settled;
  request* next_posted = nullptr;

 protected:
  explicit request(const io_call& call) noexcept : io_call{call} {}
  request(request&& unsubmitted) noexcept : request{static_cast<const io_call&>(unsubmitted)} {}
  ~request() = default;

 private:
  driver* driver_ = nullptr;
  spin_lock lock_;
  bool is_cancelled_ = false;
};

}  // namespace whorl::detail
