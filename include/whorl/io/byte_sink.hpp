#pragma once

#include <whorl/io/write.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace whorl::detail {

/// Any writable stream, so that what is built on one need not be a template.
class byte_sink {
 public:
  virtual ~byte_sink() = default;

  virtual task<> write(std::span<const std::byte> bytes) = 0;
  virtual task<> shut_down() = 0;
  virtual std::size_t take_interrupted_write() = 0;
  [[nodiscard]] virtual std::string name() const = 0;

  /// How much of a `write` of `size` bytes went out, given how it ended.
  std::size_t count_written(outcome<>& ended, std::size_t size) {
    if (ended) {
      return size;
    }
    // After a refusal, the stream's count is that of somebody else's write.
    const bool was_refused = ended.error().code() == std::errc::operation_not_permitted;
    return was_refused ? 0 : std::min(take_interrupted_write(), size);
  }

 protected:
  byte_sink() = default;
  byte_sink(byte_sink&&) = default;
};

/// `Stream` is a reference if it is borrowed. `Interface` may ask for more than a sink has.
template <io::writable_stream Stream, std::derived_from<byte_sink> Interface = byte_sink>
class sink_of : public Interface {
 public:
  explicit sink_of(Stream&& given) : stream{std::forward<Stream>(given)} {}

  task<> write(std::span<const std::byte> bytes) final {
    return whorl::to_task(stream.write_all(bytes));
  }

  task<> shut_down() final { return io::shutdown_write(stream); }

  std::size_t take_interrupted_write() final {
    if constexpr (requires { stream.take_interrupted_write(); }) {
      return stream.take_interrupted_write();
    } else {
      return 0;
    }
  }

  [[nodiscard]] std::string name() const final { return name_of(stream); }

  Stream stream;
};

}  // namespace whorl::detail
