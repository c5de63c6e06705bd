#include "testing/virtual_network.hpp"

#include <whorl/sched/timer.hpp>

#include "testing/chance.hpp"
#include "testing/virtual_socket.hpp"

#include <algorithm>

namespace whorl::detail {

class virtual_network::packet final : public timer {
 public:
  packet(std::list<packet>& owner, std::function<void()> action) noexcept
      : owner_{&owner}, action_{std::move(action)} {}

  std::list<packet>::iterator place;

 private:
  void expire() noexcept override {
    action_();
    owner_->erase(place);
  }

  std::list<packet>* owner_;
  std::function<void()> action_;
};

virtual_network::virtual_network(const testing::network_options& options, const virtual_time& time)
    : options_{options}, time_{&time} {}

virtual_network::~virtual_network() = default;

virtual_network::link virtual_network::link_between(const ip_address& one,
                                                    const ip_address& other) noexcept {
  return std::minmax({one.host(), other.host()});
}

clock::time_point virtual_network::arrival_time() const noexcept {
  return later_by(now(), random_duration(options_.min_delay, options_.max_delay));
}

void virtual_network::call_at(clock::time_point when, std::function<void()> action) {
  packet& sent = under_way_.emplace_front(under_way_, std::move(action));
  sent.place = under_way_.begin();
  sent.arm(when);
}

bool virtual_network::carries(const link& between) {
  if (const auto cut = healing_times_.find(between);
      cut != healing_times_.end() && now() < cut->second) {
    return false;
  }
  if (between.first == between.second || !chance(options_.partitions)) {
    return true;
  }
  healing_times_[between] = later_by(now(), random_duration({}, options_.longest_partition));
  return false;
}

bool virtual_network::is_free_for(const virtual_socket& socket, std::uint16_t port) const noexcept {
  const auto [first, last] = ports_.equal_range(port);
  return std::none_of(first, last,
                      [&](const auto& held) { return socket.clashes_with(*held.second); });
}

bool virtual_network::bind(virtual_socket& socket) {
  constexpr int ephemeral_ports = 32'768;
  std::uint16_t port = socket.local.port;
  for (int tried = 0; port == 0 && tried < ephemeral_ports; ++tried) {
    const auto next =
        static_cast<std::uint16_t>(ephemeral_ports + ports_picked_++ % ephemeral_ports);
    port = is_free_for(socket, next) ? next : 0;
  }
  if (port == 0 || !is_free_for(socket, port)) {
    return false;
  }
  socket.local.port = port;
  ports_.emplace(port, &socket);
  return true;
}

void virtual_network::unbind(const virtual_socket& socket) noexcept {
  const auto [first, last] = ports_.equal_range(socket.local.port);
  const auto held =
      std::find_if(first, last, [&](const auto& each) { return each.second == &socket; });
  if (held != last) {
    ports_.erase(held);
  }
}

virtual_socket* virtual_network::find_receiver(int type, const socket_address& target) const {
  // Of several that share the port, each is as likely as another.
  virtual_socket* chosen = nullptr;
  std::uint64_t candidates = 0;
  for (auto [each, last] = ports_.equal_range(target.port); each != last; ++each) {
    virtual_socket& socket = *each->second;
    if (socket.type == type && socket.takes_strangers() && socket.is_at(target.ip) &&
        random_below(++candidates) == 0) {
      chosen = &socket;
    }
  }
  return chosen;
}

}  // namespace whorl::detail
