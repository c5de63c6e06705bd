#include "http/server.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <utility>

namespace whorl::test {
namespace {

struct connection_over {};

}  // namespace

void http_peer::fill() {
  std::array<char, 16384> room;
  const ssize_t count = ::recv(socket_, room.data(), room.size(), 0);
  if (count <= 0) {
    close();
  }
  input_.append(room.data(), count);
}

std::string http_peer::read_exactly(std::size_t count) {
  while (input_.size() < count) {
    fill();
  }
  std::string taken = input_.substr(0, count);
  input_.erase(0, count);
  return taken;
}

std::string http_peer::read_through(std::string_view delimiter) {
  while (input_.find(delimiter) == std::string::npos) {
    fill();
  }
  return read_exactly(input_.find(delimiter) + delimiter.size());
}

void http_peer::read_head() {
  head = read_through("\r\n\r\n");
  const std::size_t start = head.find(' ') + 1;
  target = head.substr(start, head.find(' ', start) - start);
}

std::string http_peer::read_body() {
  constexpr std::string_view length = "\nContent-Length: ";
  if (const std::size_t at = head.find(length); at != std::string::npos) {
    return read_exactly(std::stoul(head.substr(at + length.size())));
  }
  std::string body;
  for (bool more = head.find("Transfer-Encoding: chunked") != std::string::npos; more;) {
    const std::size_t size = std::stoul(read_through("\r\n"), nullptr, 16);
    body += read_exactly(size);
    read_through("\r\n");
    more = size != 0;
  }
  return body;
}

void http_peer::write(std::string_view bytes) const {
  if (std::cmp_not_equal(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL), bytes.size())) {
    close();
  }
}

void http_peer::reply(int status, std::string_view body, std::string_view headers) const {
  write(fmt::format("HTTP/1.1 {} Any\r\nContent-Length: {}\r\n{}\r\n{}", status, body.size(),
                    headers, body));
}

void http_peer::redirect(int status, const std::string& location) const {
  reply(status, "moved", "Location: " + location + "\r\n");
}

void http_peer::relay_to(int port) const {
  const unique_fd upstream{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  if (::connect(upstream.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    close();
  }
  std::array<http_peer, 2> ends{http_peer{socket_}, http_peer{upstream.get()}};
  std::array<pollfd, 2> watched{{{socket_, POLLIN, 0}, {upstream.get(), POLLIN, 0}}};
  for (;;) {
    ::poll(watched.data(), watched.size(), -1);
    for (const int from : {0, 1}) {
      if (std::exchange(watched[from].revents, 0) != 0) {
        ends[from].fill();
        ends[1 - from].write(std::exchange(ends[from].input_, {}));
      }
    }
  }
}

void http_peer::hang() const {
  for (char byte = 0; ::recv(socket_, &byte, 1, 0) > 0;) {
  }
}

void http_peer::close() const {
  throw connection_over{};
}

void http_peer::reset() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  close();
}

loopback_listener::loopback_listener()
    : socket{detail::checked_fd(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")} {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int on = 1;
  if (::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
      ::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    throw std::system_error{errno, std::generic_category(), "listen"};
  }
  port = ntohs(address.sin_port);
}

http_server::http_server(std::function<void(http_peer&)> handler)
    : handler_{std::move(handler)}, acceptor_{[this] {
        for (int fd = 0;
             (fd = ::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
          ++accepted;
          ++open_;
          connections_.emplace_back(&http_server::serve, this, unique_fd{fd});
        }
      }} {}

http_server::~http_server() {
  ::shutdown(listener_.socket.get(), SHUT_RDWR);
}

void http_server::serve(unique_fd connection) {
  try {
    for (http_peer peer{connection.get()};;) {
      peer.read_head();
      ++requests;
      handler_(peer);
    }
  } catch (connection_over) {
    --open_;
  }
}

std::string http_server::url(std::string_view target) const {
  return fmt::format("http://127.0.0.1:{}{}", port(), target);
}

void http_server::await_open(int count) const {
  while (open_ > count) {
    std::this_thread::sleep_for(1ms);
  }
}

void mirror(http_peer& peer) {
  peer.reply(200, peer.head + peer.read_body());
}

std::string patterned(std::size_t size) {
  std::string text;
  while (text.size() < size) {
    text += std::to_string(text.size()).append(200, ' ');
  }
  text.resize(size);
  return text;
}

std::string gzipped(std::string_view text) {
  constexpr int gzip_window = MAX_WBITS + 16;
  z_stream zip{};
  deflateInit2(&zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&zip, text.size()), '\0');
  zip.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  zip.avail_in = static_cast<uInt>(text.size());
  zip.next_out = reinterpret_cast<Bytef*>(packed.data());
  zip.avail_out = static_cast<uInt>(packed.size());
  deflate(&zip, Z_FINISH);
  packed.resize(zip.total_out);
  deflateEnd(&zip);
  return packed;
}

}  // namespace whorl::test
