#include "testing/virtual_tcp.hpp"

#include <whorl/sched/request.hpp>

#include "testing/chance.hpp"

#include <algorithm>
#include <cerrno>

namespace whorl::detail {
namespace {

constexpr clock::duration retransmission_interval = std::chrono::milliseconds{200};

// About what Linux allows by default.
constexpr clock::duration patience_to_connect = std::chrono::minutes{2};
constexpr clock::duration patience_to_send = std::chrono::minutes{15};

/// `count`, or with that probability something less but not zero.
std::size_t perhaps_fewer(std::size_t count, double probability) noexcept {
  return count > 1 && chance(probability) ? 1 + random_below(count - 1) : count;
}

}  // namespace

int virtual_tcp::listen(int backlog) {
  if (state_ != state::fresh) {
    return -EINVAL;
  }
  state_ = state::listening;
  backlog_ = static_cast<unsigned>(backlog);
  return 0;
}

std::shared_ptr<virtual_tcp> virtual_tcp::accept() {
  std::shared_ptr<virtual_tcp> oldest;
  if (!unaccepted_.empty()) {
    oldest = std::move(unaccepted_.front());
    unaccepted_.pop_front();
  }
  return oldest;
}

int virtual_tcp::connect(const socket_address& target) {
  if (state_ == state::fresh) {
    const std::optional<socket_address> source = source_for(target);
    if (!source) {
      return -EADDRNOTAVAIL;
    }
    local = *source;
    remote = {target.ip.is_wildcard() ? local.ip : target.ip, target.port};
    state_ = state::connecting;
    send(signal::hello);
  }
  return state_ == state::connecting ? -EAGAIN : -std::exchange(error_, 0);
}

int virtual_tcp::read(msghdr& message) {
  const std::span unread = std::span{inbox_}.subspan(inbox_start_);
  if (unread.empty()) {
    if (!is_readable()) {
      return -EAGAIN;
    }
    return has_received_finish_ ? 0 : -std::exchange(error_, 0);
  }
  const std::size_t count =
      perhaps_fewer(io_call::clamp_length(std::min(unread.size(), size_of(message))),
                    network().options().short_reads);
  scatter(unread.first(count), message);
  inbox_start_ += count;
  if (2 * inbox_start_ >= inbox_.size()) {
    inbox_.erase(inbox_.begin(), inbox_.begin() + static_cast<std::ptrdiff_t>(inbox_start_));
    inbox_start_ = 0;
  }
  if (peer_kept_) {
    peer_kept_->unread_by_peer_ -= count;
    peer_kept_->stir();
  }
  return static_cast<int>(count);
}

int virtual_tcp::write(const msghdr& message) {
  if (error_ != 0) {
    return -std::exchange(error_, 0);
  }
  if (state_ != state::connected || has_sent_finish_) {
    return -EPIPE;
  }
  if (!is_writable()) {
    return -EAGAIN;
  }
  const std::size_t room = network().options().buffer_size - unread_by_peer_;
  const std::size_t fitting = io_call::clamp_length(std::min(room, size_of(message)));
  const std::size_t count = perhaps_fewer(fitting, network().options().short_writes);
  is_congested_ = count < fitting;
  unread_by_peer_ += count;
  send(signal::data, gather(message, count));
  return static_cast<int>(count);
}

int virtual_tcp::shutdown_write() {
  if (state_ != state::connected) {
    return -ENOTCONN;
  }
  if (!std::exchange(has_sent_finish_, true)) {
    send(signal::finish);
    stir();
  }
  return 0;
}

void virtual_tcp::close() {
  virtual_socket::close();
  while (const std::shared_ptr<virtual_tcp> unwanted = accept()) {
    unwanted->options[{SOL_SOCKET, SO_LINGER}] = 1;
    unwanted->close();
  }
  if (state_ == state::connecting) {
    outbox_.clear();
  } else if (state_ == state::connected) {
    // Lingering is only ever turned on for no time, which asks for a reset.
    if (!inbox_.empty() || option(SOL_SOCKET, SO_LINGER) != 0) {
      send(signal::reset);
    } else {
      shutdown_write();
    }
  }
  state_ = state::closed;
  peer_kept_.reset();
}

void virtual_tcp::sever() {
  if (const std::shared_ptr<virtual_tcp> peer = peer_.lock()) {
    peer->break_with(ECONNRESET);
  }
  break_with(ECONNRESET);
}

bool virtual_tcp::is_readable() const noexcept {
  return !inbox_.empty() || !unaccepted_.empty() || has_received_finish_ || state_ == state::broken;
}

bool virtual_tcp::is_writable() const noexcept {
  return state_ != state::connected || has_sent_finish_ ||
         (!is_congested_ && unread_by_peer_ < network().options().buffer_size);
}

virtual_network::link virtual_tcp::link() const noexcept {
  return virtual_network::link_between(local.ip, remote.value_or(local).ip);
}

void virtual_tcp::send(signal kind, std::vector<std::byte> bytes) {
  outbox_.push_back({kind, std::move(bytes), network().arrival_time()});
  if (outbox_.size() == 1) {
    transmit_at(outbox_.front().due);
  }
}

void virtual_tcp::transmit_at(clock::time_point when) {
  network().call_at(when, [this, alive = shared_from_this()] { transmit(); });
}

void virtual_tcp::transmit() {
  if (outbox_.empty()) {
    return;
  }
  const bool is_hello = outbox_.front().kind == signal::hello;
  if (!network().carries(link()) || (is_hello && !knock())) {
    if (network().now() - outbox_.front().due <
        (is_hello ? patience_to_connect : patience_to_send)) {
      transmit_at(later_by(network().now(), retransmission_interval));
    } else {
      break_with(ETIMEDOUT);
    }
    return;
  }
  segment arrived = std::move(outbox_.front());
  outbox_.pop_front();
  if (!outbox_.empty()) {
    transmit_at(outbox_.front().due);
  } else if (std::exchange(is_congested_, false)) {
    stir();
  }
  if (arrived.kind == signal::data && chance(network().options().resets)) {
    sever();
  } else if (const std::shared_ptr<virtual_tcp> peer = peer_.lock()) {
    peer->receive(arrived);
  } else if (arrived.kind != signal::reset) {
    network().call_at(network().arrival_time(), [this, alive = shared_from_this(), is_hello] {
      break_with(is_hello ? ECONNREFUSED : ECONNRESET);
    });
  }
}

// Makes the other end, if anybody listens. False if the listener has no room for it just now.
bool virtual_tcp::knock() {
  const socket_address target = remote.value_or(local);
  auto* const listener = static_cast<virtual_tcp*>(network().find_receiver(type, target));
  if (listener == nullptr) {
    return true;
  }
  if (listener->unaccepted_.size() > listener->backlog_) {
    return false;
  }
  const auto other = std::make_shared<virtual_tcp>(network(), listener->family, target.ip);
  other->state_ = state::connected;
  other->local = target;
  other->remote = local;
  other->options = listener->options;
  other->peer_ = other->peer_kept_ = std::static_pointer_cast<virtual_tcp>(shared_from_this());
  peer_ = peer_kept_ = other;
  other->send(signal::welcome);
  listener->unaccepted_.push_back(other);
  listener->stir();
  return true;
}

void virtual_tcp::receive(segment& arrived) {
  if (arrived.kind == signal::reset) {
    break_with(ECONNRESET);
  } else if (state_ == state::closed || state_ == state::broken) {
    if (arrived.kind != signal::finish) {
      answer_with_reset();
    }
  } else {
    state_ = state::connected;
    has_received_finish_ = arrived.kind == signal::finish;
    inbox_.insert(inbox_.end(), arrived.bytes.begin(), arrived.bytes.end());
    stir();
  }
}

void virtual_tcp::answer_with_reset() {
  if (outbox_.empty() || outbox_.back().kind != signal::reset) {
    send(signal::reset);
  }
}

void virtual_tcp::break_with(int error) {
  outbox_.clear();
  if (state_ == state::connecting || state_ == state::connected) {
    state_ = state::broken;
    error_ = error == ECONNRESET && has_received_finish_ ? EPIPE : error;
    stir();
  }
}

}  // namespace whorl::detail
