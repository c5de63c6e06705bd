#pragma once

// Unix sockets that carry streams. A path has at most 107 bytes; one that starts with a zero byte
// is in the abstract namespace, and makes no file.

#include <whorl/core/fallible.hpp>
#include <whorl/net/basic_socket.hpp>

#include <string>
#include <string_view>
#include <utility>

namespace whorl::net {

/// A connection to a process on this machine.
class unix_stream : public stream_socket {
 public:
  /// An empty stream.
  unix_stream() = default;

  /// Connects to the listener at `path`, waiting while its queue is full. Throws
  /// `std::system_error`. Cancelling it leaves no socket behind.
  static fallible<unix_stream> connect(std::string path);

  /// Two streams that are connected to each other. Throws `std::system_error`.
  static std::pair<unix_stream, unix_stream> pair();

  /// Takes over a connected socket, on the terms of `io::descriptor::adopt`. Throws
  /// `std::system_error`, also for another sort of descriptor.
  static unix_stream adopt(unique_fd connected);

 private:
  friend class unix_listener;

  explicit unix_stream(descriptor connected) noexcept : stream_socket{std::move(connected)} {}
};

/// A socket that accepts Unix connections.
class unix_listener : public basic_socket {
 public:
  class accept_operation;

  /// An empty listener.
  unix_listener() = default;

  /// Listens at `path`, where nothing may be yet. The file stays when the listener goes. It needs
  /// no runtime. Throws `std::system_error`.
  static unix_listener bind(std::string_view path);

  /// As `unix_stream::adopt`, for a listening socket.
  static unix_listener adopt(unique_fd listening);

  /// Waits for a connection, and gives its `unix_stream`. Throws `std::system_error`. Cancelling it
  /// leaves the connection in the queue, or gives it.
  [[nodiscard]] accept_operation accept();

 private:
  using basic_socket::basic_socket;

  static unix_stream make_stream(int fd, std::string name);
};

class unix_listener::accept_operation final : public detail::io_operation<unix_stream> {
  friend class unix_listener;

  accept_operation(detail::open_file& listener, std::string name) noexcept
      : io_operation{&listener, {.action = detail::verb::accept}}, name_{std::move(name)} {}

  outcome<unix_stream> finish() override;

  /// Clients have no address as a rule, so a connection takes the listener's.
  std::string name_;
};

inline unix_listener::accept_operation unix_listener::accept() {
  return {file(), name()};
}

}  // namespace whorl::net
