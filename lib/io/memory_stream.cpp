// Each way is a queue under a lock, with one reader and one writer at a time. A side that must wait
// resets its event under the lock, and the other sets it after each change, so no wake-up is lost.

#include <whorl/io/memory_stream.hpp>

#include <whorl/base/spin_lock.hpp>
#include <whorl/io/byte_queue.hpp>
#include <whorl/io/write_record.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/mutex.hpp>

#include "io/system_failure.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace whorl {

class detail::memory_pipe {
 public:
  explicit memory_pipe(std::size_t capacity) noexcept : capacity_{capacity} {}

  static fallible<std::size_t> read(std::shared_ptr<memory_pipe> pipe, std::span<std::byte> room) {
    auto turn = co_await attempt(pipe->readers_.lock());
    if (!turn) {
      co_return turn.take_error();
    }
    for (;;) {
      if (auto taken = pipe->try_take(room)) {
        pipe->has_room_.set();
        co_return std::move(*taken);
      }
      if (auto woken = co_await attempt(pipe->has_bytes_.wait()); !woken) {
        co_return woken.take_error();
      }
    }
  }

  static fallible<> write(std::shared_ptr<memory_pipe> pipe, std::span<const std::byte> bytes) {
    auto turn = co_await attempt(pipe->writers_.lock());
    if (!turn) {
      co_return turn.take_error();
    }
    if (pipe->record.refuses_writes()) {
      co_return write_record::refusal(io::memory_stream::name());
    }
    for (std::size_t written = 0;;) {
      outcome<std::size_t> added = pipe->add(bytes.subspan(written));
      if (!added) {
        co_return pipe->record.interrupt(written, added.take_error());
      }
      pipe->has_bytes_.set();
      written += *added;
      if (written == bytes.size()) {
        co_return {};
      }
      if (auto woken = co_await attempt(pipe->has_room_.wait()); !woken) {
        co_return pipe->record.interrupt(written, woken.take_error());
      }
    }
  }

  void close_reading() noexcept { close(reader_is_gone_); }
  void close_writing() noexcept { close(writer_is_gone_); }

  write_record record;

 private:
  /// Nothing if the reader must wait.
  std::optional<outcome<std::size_t>> try_take(std::span<std::byte> room) {
    const std::lock_guard lock{lock_};
    if (reader_is_gone_) {
      return failure_of(std::errc::bad_file_descriptor, "read", io::memory_stream::name());
    }
    if (bytes_.empty() && !room.empty() && !writer_is_gone_) {
      has_bytes_.reset();
      return std::nullopt;
    }
    return bytes_.take(room);
  }

  outcome<std::size_t> add(std::span<const std::byte> more) {
    const std::lock_guard lock{lock_};
    if (reader_is_gone_ || writer_is_gone_) {
      return failure_of(std::errc::broken_pipe, "write", io::memory_stream::name());
    }
    const std::size_t count = std::min(more.size(), capacity_ - bytes_.size());
    bytes_.append(more.first(count));
    has_room_.reset();
    return count;
  }

  void close(bool& side) noexcept {
    {
      const std::lock_guard lock{lock_};
      side = true;
    }
    has_bytes_.set();
    has_room_.set();
  }

  std::size_t capacity_;
  mutex readers_;
  mutex writers_;
  event has_bytes_;
  event has_room_;

  spin_lock lock_;
  byte_queue bytes_;
  bool reader_is_gone_ = false;
  bool writer_is_gone_ = false;
};

namespace io {
namespace {

const auto& open_pipe(const std::shared_ptr<detail::memory_pipe>& pipe) {
  detail::expects(pipe != nullptr, "used a memory_stream that is closed or moved from");
  return pipe;
}

}  // namespace

std::pair<memory_stream, memory_stream> memory_stream::pair(quantity capacity) {
  detail::expects(capacity != 0, "a memory_stream needs room for at least one byte");
  const auto there = std::make_shared<detail::memory_pipe>(capacity);
  const auto back = std::make_shared<detail::memory_pipe>(capacity);
  return {memory_stream{back, there}, memory_stream{there, back}};
}

memory_stream& memory_stream::operator=(memory_stream other) noexcept {
  input_.swap(other.input_);
  output_.swap(other.output_);
  return *this;
}

fallible<std::size_t> memory_stream::read_some(std::span<std::byte> room) {
  return detail::memory_pipe::read(open_pipe(input_), room);
}

fallible<> memory_stream::write_all(std::span<const std::byte> bytes) {
  return detail::memory_pipe::write(open_pipe(output_), bytes);
}

std::size_t memory_stream::take_interrupted_write() {
  return open_pipe(output_)->record.take();
}

void memory_stream::shutdown_write() {
  // The copy outlasts a task that this wakes, and that destroys the stream.
  const pipe output = open_pipe(output_);
  output->close_writing();
}

void memory_stream::close() noexcept {
  const pipe input = std::move(input_);
  const pipe output = std::move(output_);
  if (input) {
    input->close_reading();
    output->close_writing();
  }
}

}  // namespace io
}  // namespace whorl
