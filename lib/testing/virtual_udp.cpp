#include "testing/virtual_udp.hpp"

#include "testing/chance.hpp"

#include <cerrno>

namespace whorl::detail {

int virtual_udp::connect(const socket_address& target) {
  const std::optional<socket_address> source = source_for(target);
  if (!source) {
    return -EADDRNOTAVAIL;
  }
  local = *source;
  remote = target;
  return 0;
}

int virtual_udp::read(msghdr& message) {
  if (std::exchange(was_refused_, false)) {
    return -ECONNREFUSED;
  }
  if (inbox_.empty()) {
    return -EAGAIN;
  }
  const datagram taken = std::move(inbox_.front());
  inbox_.pop_front();
  inbox_weight_ -= taken.weight();
  if (message.msg_name != nullptr) {
    message.msg_namelen = taken.sender.store(family, message.msg_name, message.msg_namelen);
  }
  const std::size_t count = scatter(taken.bytes, message);
  message.msg_flags = count < taken.bytes.size() ? MSG_TRUNC : 0;
  return static_cast<int>(count);
}

int virtual_udp::write(const msghdr& message) {
  std::optional<socket_address> target = remote;
  if (message.msg_name != nullptr) {
    const std::optional<net::endpoint> named = net::endpoint::from_native(
        static_cast<const sockaddr*>(message.msg_name), message.msg_namelen);
    if (!named || (named->is_ipv6() && family != AF_INET6)) {
      return -EAFNOSUPPORT;
    }
    target = socket_address::of(*named);
  }
  if (!target) {
    return -EDESTADDRREQ;
  }
  const std::size_t size = size_of(message);
  // What the 16-bit length of an IP packet leaves after the headers that it counts.
  if (size > (target->ip.is_ipv6() ? 65'527U : 65'507U)) {
    return -EMSGSIZE;
  }
  if (std::exchange(was_refused_, false)) {
    return -ECONNREFUSED;
  }
  const std::optional<socket_address> source = source_for(*target);
  if (!source) {
    return -EADDRNOTAVAIL;
  }
  datagram sent{*source, *target, gather(message, size)};
  if (chance(network().options().duplicated_datagrams)) {
    send(sent);
  }
  send(std::move(sent));
  return static_cast<int>(size);
}

void virtual_udp::send(datagram sent) {
  if (!chance(network().options().lost_datagrams)) {
    network().call_at(network().arrival_time(),
                      [this, alive = shared_from_this(), sent = std::move(sent)]() mutable {
                        deliver(std::move(sent));
                      });
  }
}

void virtual_udp::deliver(datagram arrived) {
  if (!network().carries(virtual_network::link_between(arrived.sender.ip, arrived.target.ip))) {
    return;
  }
  auto* const receiver = static_cast<virtual_udp*>(network().find_receiver(type, arrived.target));
  if (receiver == nullptr || receiver->remote.value_or(arrived.sender) != arrived.sender) {
    if (remote == arrived.target) {
      was_refused_ = true;
      stir();
    }
  } else if (receiver->inbox_weight_ < network().options().buffer_size) {
    receiver->inbox_weight_ += arrived.weight();
    receiver->inbox_.push_back(std::move(arrived));
    receiver->stir();
  }
}

}  // namespace whorl::detail
