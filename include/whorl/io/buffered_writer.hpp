#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/core/eager_awaiter.hpp>
#include <whorl/io/byte_queue.hpp>
#include <whorl/io/byte_sink.hpp>
#include <whorl/io/write_record.hpp>
#include <whorl/sync/biased_lock.hpp>
#include <whorl/sync/mutex.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

/// All of `io::buffered_writer` that does not depend on the type of its sink.
class buffered_output {
 public:
  /// The capacity of a writer that was given none: 64 KiB.
  static constexpr std::size_t default_capacity = std::size_t{64} * 1024;

  /// Adds the bytes to the buffer, flushing first if they do not fit. More than the capacity goes
  /// straight to the sink; only then can cancelling leave a part written, which the next write
  /// refuses to follow until `take_interrupted_write`.
  auto write_all(std::span<const std::byte> bytes) noexcept {
    return eagerly<void>([this, bytes](auto& /*nothing*/) { return try_buffer(bytes); },
                         [this, bytes] { return write_in_turn(bytes); });
  }
  auto write_all(std::string_view text) noexcept { return write_all(bytes_of(text)); }

  /// Writes what is buffered. If that fails or is cancelled, the rest stays for the next flush.
  fallible<> flush();

  /// Flushes, and then shuts down the sink's writing.
  fallible<> shutdown_write();

  /// How many bytes of the last `write_all` that failed or was cancelled went out.
  std::size_t take_interrupted_write() noexcept { return record_.take(); }

  /// The name of the sink.
  [[nodiscard]] std::string name() const { return sink_->name(); }

 protected:
  buffered_output(byte_sink& sink, std::size_t capacity) noexcept
      : sink_{&sink}, capacity_{capacity} {}
  ~buffered_output() = default;

 private:
  class claim;

  [[gnu::always_inline]] bool try_buffer(std::span<const std::byte> bytes) noexcept {
    const biased_lock::entrance used = lock_.lock();
    const bool is_done = claims_ == 0 && !record_.refuses_writes() &&
                         bytes.size() <= capacity_ - buffer_.size() && buffer_.try_append(bytes);
    lock_.unlock(used);
    return is_done;
  }

  fallible<> write_in_turn(std::span<const std::byte> bytes);
  fallible<> drain();

  byte_sink* sink_;
  std::size_t capacity_;
  /// Guards `claims_`, and `buffer_` while that is zero. Otherwise `turn_` guards the buffer.
  biased_lock lock_;
  /// How many tasks have the turn, or wait for it.
  std::size_t claims_ = 0;
  mutex turn_;
  byte_queue buffer_;
  write_record record_;
};

/// A base that comes before `buffered_output`, so that the sink is made first.
template <class Sink>
struct kept_sink {
  sink_of<Sink> kept;
};

}  // namespace detail

namespace io {

/// Gathers small writes into large ones, for a stream that it borrows if that is an lvalue and owns
/// if not. Its operations are those of `detail::buffered_output`, above, and throw what the sink
/// throws. Any number of tasks may use it at once.
///
/// A destructor cannot wait, so it discards what is buffered: end with `flush` or `shutdown_write`.
template <writable_stream Sink>
class buffered_writer final : detail::kept_sink<Sink>, public detail::buffered_output {
 public:
  /// `capacity` is how many bytes it gathers. Throws `usage_error` if that is negative.
  explicit buffered_writer(Sink&& sink, quantity capacity = default_capacity)
      : detail::kept_sink<Sink>{detail::sink_of<Sink>{std::forward<Sink>(sink)}},
        buffered_output{this->kept, capacity} {}

  /// The stream, for reading from it. Writing to it would overtake what is buffered.
  [[nodiscard]] std::remove_reference_t<Sink>& sink() noexcept { return this->kept.stream; }
};

template <class Sink>
buffered_writer(Sink&&, quantity = 0) -> buffered_writer<Sink>;

}  // namespace io
}  // namespace whorl
