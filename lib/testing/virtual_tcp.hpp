#pragma once

// A simulated TCP socket: a listener, or one end of a connection. What an end sends waits in its
// outbox, whose front segment has the one timer; so segments arrive in order, and a partition holds
// them all up. Errors follow Linux: bytes that have arrived can be read first, the error is
// reported once, and afterwards reads give the end and writes `EPIPE`.
//
// An end keeps its peer alive until it is closed itself, and a timer keeps its sender alive.

#include "testing/virtual_socket.hpp"

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

namespace whorl::detail {

class virtual_tcp final : public virtual_socket {
 public:
  virtual_tcp(virtual_network& network, int version, const ip_address& place) noexcept
      : virtual_socket{network, version, SOCK_STREAM, place} {}

  int listen(int backlog);

  /// The oldest connection that waits, or null.
  std::shared_ptr<virtual_tcp> accept();

  int connect(const socket_address& target) override;
  int read(msghdr& message) override;
  int write(const msghdr& message) override;
  int shutdown_write();
  void close() override;

  /// Resets the connection at both ends, at once.
  void sever();

  [[nodiscard]] bool is_readable() const noexcept override;
  [[nodiscard]] bool is_writable() const noexcept override;
  [[nodiscard]] bool takes_strangers() const noexcept override {
    return state_ == state::listening;
  }

  /// Only once it has a remote address.
  [[nodiscard]] virtual_network::link link() const noexcept;

 private:
  enum class state : std::uint8_t { fresh, listening, connecting, connected, broken, closed };
  enum class signal : std::uint8_t { hello, welcome, data, finish, reset };

  struct segment {
    signal kind;
    std::vector<std::byte> bytes;
    clock::time_point due;
  };

  void send(signal kind, std::vector<std::byte> bytes = {});
  void transmit_at(clock::time_point when);
  void transmit();
  bool knock();
  void receive(segment& arrived);
  void answer_with_reset();
  void break_with(int error);

  state state_ = state::fresh;
  /// An `errno` that no call has reported yet.
  int error_ = 0;

  std::list<std::shared_ptr<virtual_tcp>> unaccepted_;
  std::size_t backlog_ = 0;

  std::weak_ptr<virtual_tcp> peer_;
  std::shared_ptr<virtual_tcp> peer_kept_;

  std::list<segment> outbox_;
  /// Bytes that have been written here, and that the peer has not read.
  std::size_t unread_by_peer_ = 0;
  /// After a short write, until the outbox is empty.
  bool is_congested_ = false;
  bool has_sent_finish_ = false;

  std::vector<std::byte> inbox_;
  std::size_t inbox_start_ = 0;
  bool has_received_finish_ = false;
};

}  // namespace whorl::detail
