#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/io/bytes.hpp>
#include <whorl/io/stream.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

namespace whorl {
namespace detail {

template <class Piece>
concept bytes_or_text = requires(const Piece& piece) { detail::bytes_of(piece); };

std::vector<std::byte> join_pieces(std::span<const std::span<const std::byte>> pieces);

/// `Pieces` is a span of pieces, or an array that the coroutine keeps.
template <class Sink, class Pieces>
fallible<> write_pieces(Sink& sink, Pieces kept) {
  const std::span<const std::span<const std::byte>> pieces{kept};
  if constexpr (requires { sink.write_all(pieces); }) {
    co_return co_await whorl::attempt(sink.write_all(pieces));
  } else {
    const std::vector<std::byte> joined = join_pieces(pieces);
    co_return co_await whorl::attempt(sink.write_all(std::span{joined}));
  }
}

}  // namespace detail

namespace io {

/// Writes the pieces as one `write_all`, and throws and is cancelled as that is. A socket or pipe
/// takes them where they lie; for any other stream they are first copied together.
template <writable_stream Sink>
fallible<> write_all(Sink& sink, std::span<const std::span<const std::byte>> pieces) {
  return detail::write_pieces(sink, pieces);
}

/// The same for pieces of bytes or text: `write_all(peer, header, body)`.
template <writable_stream Sink, detail::bytes_or_text... Pieces>
fallible<> write_all(Sink& sink, const Pieces&... pieces) {
  using views = std::array<std::span<const std::byte>, sizeof...(Pieces)>;
  return detail::write_pieces(sink, views{detail::bytes_of(pieces)...});
}

/// Calls `sink.shutdown_write()`, and awaits it if it is of the kind that is awaited. It does
/// nothing for a stream that has no such member.
template <writable_stream Sink>
fallible<> shutdown_write(Sink& sink) {
  if constexpr (requires { whorl::attempt(sink.shutdown_write()); }) {
    co_return co_await whorl::attempt(sink.shutdown_write());
  } else {
    if constexpr (requires { sink.shutdown_write(); }) {
      sink.shutdown_write();
    }
    co_return {};
  }
}

}  // namespace io
}  // namespace whorl
