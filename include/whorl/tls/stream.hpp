#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/tls/context.hpp>
#include <whorl/tls/errc.hpp>
#include <whorl/tls/transport.hpp>

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

class tls_connection;

}  // namespace detail

namespace tls {

/// A TLS connection over any stream, which it borrows if that was an lvalue and owns if not.
///
/// Any number of tasks may use it at once: one reads and one writes, and the others queue in order.
/// Operations throw what the transport throws, or a `tls::errc` with the transport's name. Using a
/// stream that is closed or moved from throws `usage_error`. Destroying it sends nothing, which the
/// peer sees as truncation: end with `close`. Operations that still wait when it is destroyed or
/// closed throw `bad_file_descriptor`; no other thread may be in a member at that moment.
class stream {
 public:
  /// A stream that is closed.
  stream() = default;
  stream(stream&&) noexcept = default;
  stream& operator=(stream other) noexcept;
  ~stream();

  /// Waits for bytes, and gives how many it has read: zero once the peer has closed properly, or if
  /// there is no room. If the transport just ends, throws `errc::truncated`. Cancelling it reads
  /// nothing.
  fallible<std::size_t> read_some(std::span<std::byte> room);

  /// Writes all the bytes, with no other write in between. If cancelling it leaves a part written,
  /// writes throw `operation_not_permitted` until `take_interrupted_write`.
  fallible<> write_all(std::span<const std::byte> bytes);
  fallible<> write_all(std::string_view text) { return write_all(detail::bytes_of(text)); }

  /// How many bytes of the last `write_all` that failed or was cancelled were encrypted. Those that
  /// have not left yet go first in the next write, even an empty one, or in `shutdown_write`.
  /// Asking resets the count, and allows writes again.
  std::size_t take_interrupted_write();

  /// Sends `close_notify`, and shuts down the transport's writing. Reading goes on. If it is
  /// cancelled, call it again to finish.
  fallible<> shutdown_write();

  /// Does `shutdown_write`, discards what the peer still sends until it closes too, and lets go of
  /// the transport. All that takes at most `limit`. Throws `timed_out` if our own data could not be
  /// sent by then; a peer that does not answer is no error. However it ends, the stream is closed.
  fallible<> close(clock::duration limit = std::chrono::seconds{2});

  /// False if the stream is closed.
  explicit operator bool() const noexcept { return connection_ != nullptr; }

  /// The application protocol that was agreed (ALPN); empty if none.
  [[nodiscard]] std::string protocol() const;

  /// The name that the client asked for (SNI); empty if none.
  [[nodiscard]] std::string server_name() const;

  /// "TLSv1.2" or "TLSv1.3".
  [[nodiscard]] std::string version() const;

  /// Whether the handshake resumed an earlier session.
  [[nodiscard]] bool is_resumed() const;

  /// The subject of the peer's certificate in UTF-8, as in "CN=alice,O=Example"; empty if it has
  /// none.
  [[nodiscard]] std::string peer_subject() const;

  /// The name of the transport.
  [[nodiscard]] std::string name() const;

  /// The transport that this stream owns, for its address and options. Throws `usage_error` if that
  /// is not a `Stream`.
  template <io::stream Stream>
  [[nodiscard]] Stream& transport() const {
    auto* const typed = dynamic_cast<detail::tls_transport_of<Stream>*>(&any_transport());
    detail::expects(typed != nullptr, "this TLS stream owns no transport of that type");
    return typed->stream;
  }

 private:
  using transport_pointer = std::unique_ptr<detail::tls_transport>;

  template <io::stream Stream>
  friend fallible<stream> connect(Stream&& transport, std::string host, client_context context);
  template <io::stream Stream>
  friend fallible<stream> accept(Stream&& transport, server_context context);

  static fallible<stream> open(transport_pointer transport, std::string host,
                               client_context context);
  static fallible<stream> open(transport_pointer transport, server_context context);
  static fallible<stream> shake_hands(std::shared_ptr<detail::tls_connection> connection);
  static fallible<> close_and_destroy(stream closing, clock::duration limit);

  [[nodiscard]] const std::shared_ptr<detail::tls_connection>& connection() const;
  [[nodiscard]] detail::tls_transport& any_transport() const;

  std::shared_ptr<detail::tls_connection> connection_;
};

/// Does a client's handshake, and checks that the server's certificate is trusted and is for
/// `host`: a name, which is also sent (SNI), or a numeric address. Throws a `tls::errc`,
/// `invalid_argument` for an empty host, or what the transport throws. It has no time limit of its
/// own. If it fails or is cancelled, the transport is of no more use.
template <io::stream Stream>
fallible<stream> connect(Stream&& transport, std::string host, client_context context) {
  return stream::open(
      std::make_unique<detail::tls_transport_of<Stream>>(std::forward<Stream>(transport)),
      std::move(host), std::move(context));
}

/// Does a server's handshake, on the terms of `connect`.
template <io::stream Stream>
fallible<stream> accept(Stream&& transport, server_context context) {
  return stream::open(
      std::make_unique<detail::tls_transport_of<Stream>>(std::forward<Stream>(transport)),
      std::move(context));
}

}  // namespace tls
}  // namespace whorl
