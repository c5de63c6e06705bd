#pragma once

#include <whorl/core/outcome.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/net/endpoint.hpp>

#include <sys/socket.h>

#include <string>
#include <string_view>
#include <utility>

namespace whorl::net {

/// What all sockets have. They are move-only, belong to no thread or runtime, and keep the rules of
/// `io::descriptor`. Members throw `std::system_error`, naming the operation and the address.
class basic_socket : protected io::descriptor {
 public:
  using descriptor::close;
  using descriptor::name;
  using descriptor::native_handle;
  using descriptor::operator bool;

  /// Any option whose value is an `int`: `set_option(SOL_SOCKET, SO_RCVBUF, 1 << 20)`.
  void set_option(int level, int option, int value);

  /// Reads such an option.
  [[nodiscard]] int get_option(int level, int option) const;

 protected:
  /// What sort of socket a class stands for.
  struct socket_type {
    /// `AF_INET` stands for both versions of IP, where a socket is adopted.
    int family;
    int type;
    bool is_listening = false;
  };

  basic_socket() = default;
  explicit basic_socket(descriptor opened) noexcept : descriptor{std::move(opened)} {}
  basic_socket(basic_socket&&) noexcept = default;
  basic_socket& operator=(basic_socket&&) noexcept = default;
  ~basic_socket() = default;

  /// Takes over a socket that is in the right mode.
  static descriptor own(int fd, socket_type sort, std::string name);

  /// A new socket. A failure is one of `operation`.
  static outcome<descriptor> open(socket_type sort, std::string_view operation, std::string name);

  /// Takes over a foreign socket, after checking its sort.
  static descriptor adopt_as(unique_fd fd, socket_type sort);

  /// Throws `errno` if a system call has failed.
  void check(int returned, std::string_view operation) const;

  void bind_to(const sockaddr* address, socklen_t size);

  /// Also names the socket by the address that it has got.
  endpoint bind_to(const endpoint& local, bool ipv6_only, bool shares_port);

  void start_listening(int backlog);
  [[nodiscard]] endpoint local_endpoint() const;

  /// `address` must last until the operation has ended.
  [[nodiscard]] detail::void_io_operation connect_to(const sockaddr* address, socklen_t size);
};

/// A socket that carries a stream of bytes.
class stream_socket : public basic_socket {
 public:
  using descriptor::read_some;
  using descriptor::receive;
  using descriptor::take_interrupted_write;
  using descriptor::write_all;

  /// Tells the peer that no more bytes will come; reading goes on. Writes that have not ended fail.
  /// If the connection is gone already, it does nothing.
  void shutdown_write();

 protected:
  using basic_socket::basic_socket;
};

}  // namespace whorl::net
