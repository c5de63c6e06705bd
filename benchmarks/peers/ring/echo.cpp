// The bare loop: an echo server on one io_uring, with no tasks, timers, cancellation or second
// thread. A connection has one operation in flight, and a loop iteration makes one system call.
#include <liburing.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "socket.hpp"

namespace {

template <std::size_t BufferBytes>
struct buffered_connection {
  explicit buffered_connection(int descriptor) : socket{descriptor} {}

  int socket;
  std::size_t received = 0;
  std::size_t sent = 0;
  std::array<char, BufferBytes> buffer;
};

// Like `bench::checked`, for liburing's way of returning the error itself.
int checked(int returned, const char* operation) {
  if (returned < 0 && returned != -EINTR) {
    throw std::system_error{-returned, std::system_category(), operation};
  }
  return returned;
}

template <std::size_t BufferBytes>
class server {
  using connection = buffered_connection<BufferBytes>;

 public:
  explicit server(int listener) : listener_{listener} {
    constexpr unsigned entries = 4096;
    int outcome = io_uring_queue_init(entries, &ring_,
                                      IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
    if (outcome == -EINVAL) {  // Linux before 6.1.
      outcome = io_uring_queue_init(entries, &ring_, 0);
    }
    checked(outcome, "io_uring_setup");
  }

  [[noreturn]] void run() {
    accept();
    for (;;) {
      checked(io_uring_submit_and_wait(&ring_, 1), "io_uring_enter");
      unsigned head = 0;
      unsigned count = 0;
      io_uring_cqe* done = nullptr;
      io_uring_for_each_cqe(&ring_, head, done) {
        complete(static_cast<connection*>(io_uring_cqe_get_data(done)), done->res);
        ++count;
      }
      io_uring_cq_advance(&ring_, count);
    }
  }

 private:
  // An entry in flight owns its connection. The listener's entry has none.
  void complete(connection* peer, int result) {
    if (peer == nullptr) {
      receive(new connection{checked(result, "accept")});
      accept();
    } else if (result <= 0) {
      close(peer->socket);
      delete peer;
    } else {
      (peer->received == 0 ? peer->received : peer->sent) += static_cast<std::size_t>(result);
      if (peer->sent < peer->received) {
        send(peer);
      } else {
        receive(peer);
      }
    }
  }

  void accept() { io_uring_prep_accept(entry(nullptr), listener_, nullptr, nullptr, 0); }

  void receive(connection* peer) {
    peer->received = peer->sent = 0;
    io_uring_prep_recv(entry(peer), peer->socket, peer->buffer.data(), peer->buffer.size(), 0);
  }

  void send(connection* peer) {
    io_uring_prep_send(entry(peer), peer->socket, &peer->buffer[peer->sent],
                       peer->received - peer->sent, MSG_NOSIGNAL);
  }

  io_uring_sqe* entry(connection* peer) {
    while (io_uring_sq_space_left(&ring_) == 0) {
      checked(io_uring_submit(&ring_), "io_uring_enter");
    }
    io_uring_sqe* next = io_uring_get_sqe(&ring_);
    io_uring_sqe_set_data(next, peer);
    return next;
  }

  io_uring ring_{};
  int listener_;
};

template <std::size_t BufferBytes>
bench::report serve(bench::request request) {
  const int listener = bench::checked(socket(AF_INET, SOCK_STREAM, 0), "socket");
  bench::set_option(listener, IPPROTO_TCP, TCP_NODELAY, 1);  // Connections inherit it.
  bench::loopback address{static_cast<std::uint16_t>(request.size)};
  socklen_t size = address.size();
  bench::checked(bind(listener, address.data(), size), "bind");
  bench::checked(listen(listener, SOMAXCONN), "listen");
  bench::checked(getsockname(listener, address.data(), &size), "getsockname");
  server<BufferBytes> echo{listener};
  bench::announce_port(address.port());
  echo.run();
  return {};
}

const bench::table servers{{"echo", serve<4096>}, {"echo_large", serve<65536>}};

}  // namespace
