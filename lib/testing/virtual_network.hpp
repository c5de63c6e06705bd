#pragma once

// What lies between simulated sockets: delay, partitions, and who listens on which port. A packet
// is a function that a timer calls when it arrives.

#include <whorl/testing/options.hpp>

#include "testing/address.hpp"
#include "testing/virtual_time.hpp"

#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <utility>
#include <vector>

namespace whorl::detail {

class virtual_socket;

class virtual_network {
 public:
  /// Two hosts, in either order.
  using link = std::pair<ip_address, ip_address>;
  static link link_between(const ip_address& one, const ip_address& other) noexcept;

  virtual_network(const testing::network_options& options, const virtual_time& time);
  virtual_network(const virtual_network&) = delete;
  virtual_network& operator=(const virtual_network&) = delete;
  ~virtual_network();

  [[nodiscard]] const testing::network_options& options() const noexcept { return options_; }
  [[nodiscard]] clock::time_point now() const noexcept { return time_->now(); }

  /// When a packet that is sent now would arrive.
  [[nodiscard]] clock::time_point arrival_time() const noexcept;

  void call_at(clock::time_point when, std::function<void()> action);

  /// Whether a packet gets through just now. It may be the one that starts a seeded partition.
  bool carries(const link& between);

  void partition(const link& between) { healing_times_[between] = clock::time_point::max(); }
  void heal(const link& between) { healing_times_.erase(between); }

  /// Gives `socket` the port in its local address, or a free one for zero. False if it is taken.
  bool bind(virtual_socket& socket);
  void unbind(const virtual_socket& socket) noexcept;

  /// The socket of that type that takes what is sent to `target`, or null.
  [[nodiscard]] virtual_socket* find_receiver(int type, const socket_address& target) const;

  /// Notes that requests that wait on `fd` may get further now.
  void stir(int fd) { stirred_.push_back(fd); }
  std::vector<int>& stirred() noexcept { return stirred_; }

 private:
  class packet;

  [[nodiscard]] bool is_free_for(const virtual_socket& socket, std::uint16_t port) const noexcept;

  testing::network_options options_;
  const virtual_time* time_;
  std::list<packet> under_way_;
  std::map<link, clock::time_point> healing_times_;
  std::multimap<std::uint16_t, virtual_socket*> ports_;
  std::uint16_t ports_picked_ = 0;
  std::vector<int> stirred_;
};

}  // namespace whorl::detail
