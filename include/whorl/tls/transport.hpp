#pragma once

#include <whorl/io/byte_sink.hpp>

#include <cstddef>
#include <span>

namespace whorl::detail {

/// Any stream, so that TLS need not be a template.
class tls_transport : public byte_sink {
 public:
  virtual task<std::size_t> read(std::span<std::byte> room) = 0;
};

/// `Stream` is a reference if it is borrowed.
template <io::stream Stream>
class tls_transport_of final : public sink_of<Stream, tls_transport> {
 public:
  using sink_of<Stream, tls_transport>::sink_of;

  task<std::size_t> read(std::span<std::byte> room) override {
    return whorl::to_task(this->stream.read_some(room));
  }
};

}  // namespace whorl::detail
