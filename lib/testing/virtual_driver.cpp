#include "testing/virtual_driver.hpp"

#include <whorl/base/contract.hpp>
#include <whorl/io/buffer.hpp>

#include "testing/simulation.hpp"
#include "testing/virtual_tcp.hpp"

#include <cerrno>
#include <span>

namespace whorl::detail {
namespace {

int simulate_message(virtual_socket& socket, const io_call& call, msghdr& message) {
  return is_output(call.action) ? socket.write(message) : socket.read(message);
}

int simulate_bytes(virtual_socket& socket, const io_call& call, void* data) {
  iovec only{data, call.length};
  msghdr message{};
  message.msg_iov = &only;
  message.msg_iovlen = 1;
  return simulate_message(socket, call, message);
}

int simulate_receive(virtual_socket& socket, io_call& call) {
  receive_block block = take_receive_block(call.length);
  const int result = block ? simulate_bytes(socket, call, block.get()) : -ENOMEM;
  if (result > 0) {
    call.data = block.release();
  }
  return result;
}

int simulate_batch(virtual_socket& socket, const io_call& call) {
  int done = 0;
  for (mmsghdr& each : std::span{static_cast<mmsghdr*>(call.data), call.length}) {
    const int size = simulate_message(socket, call, each.msg_hdr);
    if (size < 0) {
      return done != 0 ? done : size;
    }
    each.msg_len = static_cast<unsigned>(size);
    ++done;
  }
  return done;
}

int simulate_accept(virtual_sockets& sockets, virtual_tcp& listener, io_call& call) {
  std::shared_ptr<virtual_tcp> accepted = listener.accept();
  if (!accepted) {
    return -EAGAIN;
  }
  call.length =
      accepted->remote.value_or(socket_address{}).store(listener.family, call.data, call.length);
  return sockets.add(std::move(accepted));
}

int simulate_connect(virtual_socket& socket, const io_call& call) {
  const std::optional<net::endpoint> target =
      net::endpoint::from_native(static_cast<const sockaddr*>(call.data), call.length);
  return target ? socket.connect(socket_address::of(*target)) : -EAFNOSUPPORT;
}

int simulate_call(virtual_sockets& sockets, io_call& call) {
  virtual_socket* const socket = sockets.find(call.fd);
  if (socket == nullptr) {
    // The request waits, so that the task dump shows who made it.
    simulation::current()->refuse(
        "I/O on a real descriptor (a pipe, a terminal, signals, or a socket from outside the run)");
    return -EAGAIN;
  }
  switch (call.action) {
    case verb::receive:
      return simulate_receive(*socket, call);
    case verb::read:
    case verb::write:
      return simulate_bytes(*socket, call, call.data);
    case verb::read_message:
    case verb::write_message:
      return simulate_message(*socket, call, *static_cast<msghdr*>(call.data));
    case verb::read_batch:
    case verb::write_batch:
      return simulate_batch(*socket, call);
    case verb::accept:
      return simulate_accept(sockets, dynamic_cast<virtual_tcp&>(*socket), call);
    case verb::connect:
      return simulate_connect(*socket, call);
    case verb::await_readable:
      return socket->is_readable() ? 1 : -EAGAIN;
    case verb::await_writable:
      return socket->is_writable() ? 1 : -EAGAIN;
  }
  return -EINVAL;
}

}  // namespace

void virtual_driver::submit(request& fresh) noexcept {
  for (request* next = &fresh; next != nullptr;) {
    std::ignore = next->enter(*this);
    next = try_to_complete(*next);
  }
}

request* virtual_driver::try_to_complete(request& entered) noexcept {
  entered.result = entered.is_cancelled() ? -ECANCELED : simulate_call(*sockets_, entered);
  if (entered.result == -EAGAIN) {
    waiting_.emplace(entered.fd, &entered);
    return nullptr;
  }
  std::ignore = entered.leave();
  return entered.complete();
}

void virtual_driver::poll(std::size_t /*unserved*/) noexcept {
  for (std::vector<int>& stirred = network_->stirred(); !stirred.empty();) {
    const int fd = stirred.back();
    stirred.pop_back();
    // Those that must wait again go to the back.
    for (std::size_t left = waiting_.count(fd); left != 0; --left) {
      request& oldest = *waiting_.extract(waiting_.lower_bound(fd)).mapped();
      if (request* const next = try_to_complete(oldest)) {
        submit(*next);
      }
    }
  }
}

void virtual_driver::hand_over(driver& /*heir*/) noexcept {
  abort_with("a simulation has no other worker to hand its I/O to");
}

std::unique_ptr<driver> virtual_driver::make_sibling() const {
  throw_usage_error("a second worker cannot be simulated");
}

}  // namespace whorl::detail
