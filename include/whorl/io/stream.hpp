#pragma once

// What whorl's stream helpers ask of a stream. Two more members are used if they are there:
//
//   name()                    for error messages;
//   take_interrupted_write()  how much of a `write_all` that failed or was cancelled went out. A
//                             stream without it must write all or nothing.

#include <whorl/core/awaitable.hpp>

#include <concepts>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace whorl {
namespace detail {

template <class Operand, class T>
concept awaitable_of = awaitable<Operand> && std::same_as<await_result_t<Operand>, T>;

template <class Result>
concept done_or_awaitable = std::is_void_v<Result> || awaitable_of<Result, void>;

}  // namespace detail

namespace io {

/// `read_some` waits for at least one byte and gives the count, or 0 at the end.
template <class Stream>
concept readable_stream = requires(Stream& stream, std::span<std::byte> room) {
  { stream.read_some(room) } -> detail::awaitable_of<std::size_t>;
};

/// `write_all` writes all the bytes, with no other write in between.
template <class Stream>
concept writable_stream =
    requires(Stream& stream, std::span<const std::byte> bytes, std::string_view text) {
      { stream.write_all(bytes) } -> detail::awaitable_of<void>;
      { stream.write_all(text) } -> detail::awaitable_of<void>;
    };

/// Both, and `shutdown_write` makes the peer's reads come to their end. It is awaited where it has
/// something to send, as in TLS; `io::shutdown_write(stream)` serves both kinds.
template <class Stream>
concept stream = readable_stream<Stream> && writable_stream<Stream> && requires(Stream& both) {
  { both.shutdown_write() } -> detail::done_or_awaitable;
};

}  // namespace io

namespace detail {

template <class Stream>
std::string name_of(const Stream& stream) {
  if constexpr (requires { std::string{stream.name()}; }) {
    return std::string{stream.name()};
  } else {
    return "a stream";
  }
}

}  // namespace detail
}  // namespace whorl
