#pragma once

#include "net/socket_calls.hpp"
#include "testing/virtual_network.hpp"
#include "testing/virtual_socket.hpp"

#include <map>
#include <memory>

namespace whorl::detail {

/// The descriptor table of a simulation, and the socket calls that do not wait.
class virtual_sockets final : public socket_calls {
 public:
  explicit virtual_sockets(virtual_network& network) noexcept : network_{&network} {}
  virtual_sockets(const virtual_sockets&) = delete;
  virtual_sockets& operator=(const virtual_sockets&) = delete;

  /// Null if `fd` is not a socket of this simulation.
  [[nodiscard]] virtual_socket* find(int fd) const noexcept;

  /// Gives the socket a descriptor.
  int add(std::shared_ptr<virtual_socket> socket);

  void reset_connections(const virtual_network::link& between);

  /// Closes the sockets that outlive the run.
  void close_all() noexcept;

 private:
  int open(int family, int type) noexcept override;
  int open_pair(std::array<int, 2>& ends) noexcept override;
  int bind(int fd, const sockaddr* address, socklen_t size) noexcept override;
  int listen(int fd, int backlog) noexcept override;
  int local_address(int fd, sockaddr* address, socklen_t size) noexcept override;
  int peer_address(int fd, sockaddr* address, socklen_t size) noexcept override;
  int set_option(int fd, int level, int name, const void* value, socklen_t size) noexcept override;
  int get_option(int fd, int level, int name, int& value) noexcept override;
  int shutdown_write(int fd) noexcept override;
  void close(int fd) noexcept override;

  /// Makes a system call of `action`, which gives a result or minus an `errno`.
  template <class Socket, class Action>
  int call_on(int fd, Action action) noexcept;

  virtual_network* network_;
  std::map<int, std::shared_ptr<virtual_socket>> open_;
};

}  // namespace whorl::detail
