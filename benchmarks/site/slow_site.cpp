// The site of the crawl benchmark, on bare epoll: `slow_site DELAY_MS`. benchmarks/README.md has
// its pages.
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <deque>
#include <iostream>
#include <span>
#include <string>
#include <unordered_map>

#include "bench.hpp"
#include "socket.hpp"

namespace {

using steady = std::chrono::steady_clock;

constexpr std::size_t page_bytes = 8192;

/// For "/slow/index/3", the paths "/slow/page/0" to "/slow/page/2". For a page, its number.
std::string body_of(const std::string& path) {
  std::string body = path.substr(path.rfind('/') + 1);
  const std::size_t index = path.find("/index/");
  if (index == std::string::npos) {
    body.resize(page_bytes, ' ');
    return body;
  }
  std::string list;
  for (int page = 0, count = std::stoi(body); page < count; ++page) {
    list += path.substr(0, index) + "/page/" + std::to_string(page) + '\n';
  }
  return list;
}

/// A blocking write: the clients read at once.
void answer(int connection, const std::string& path) {
  const std::string body = body_of(path);
  const std::string response =
      "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
  send(connection, response.data(), response.size(), MSG_NOSIGNAL);
}

class site {
 public:
  explicit site(std::chrono::milliseconds delay) : delay_{delay} {
    bench::loopback address{0};
    socklen_t size = address.size();
    bench::set_option(listener_, IPPROTO_TCP, TCP_NODELAY, 1);
    bench::checked(bind(listener_, address.data(), size), "bind");
    bench::checked(listen(listener_, SOMAXCONN), "listen");
    bench::checked(getsockname(listener_, address.data(), &size), "getsockname");
    watch(listener_);
    bench::announce_port(address.port());
  }

  [[noreturn]] void serve() {
    for (std::array<epoll_event, 256> events;;) {
      const int count = epoll_wait(epoll_, events.data(), events.size(), milliseconds_to_wait());
      for (const epoll_event& ready : std::span{events}.first(std::max(count, 0))) {
        ready.data.fd == listener_ ? accept_all() : read_from(ready.data.fd);
      }
      for (; !waiting_.empty() && waiting_.front().due <= steady::now(); waiting_.pop_front()) {
        answer(waiting_.front().connection, waiting_.front().path);
      }
    }
  }

 private:
  struct waiting_request {
    steady::time_point due;
    int connection;
    std::string path;
  };

  int milliseconds_to_wait() const {
    if (waiting_.empty()) {
      return -1;
    }
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(waiting_.front().due - steady::now());
    return std::max(static_cast<int>(left.count()), 0);
  }

  void watch(int socket) const {
    epoll_event interest{.events = EPOLLIN, .data = {.fd = socket}};
    bench::checked(epoll_ctl(epoll_, EPOLL_CTL_ADD, socket, &interest), "epoll_ctl");
  }

  void accept_all() const {
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      watch(connection);
    }
    bench::checked(errno == EAGAIN ? 0 : -1, "accept");
  }

  void read_from(int connection) {
    std::array<char, 1024> room;
    const ssize_t count = read(connection, room.data(), room.size());
    if (count <= 0) {
      close(connection);
      return;
    }
    std::string& request = partial_[connection].append(room.data(), count);
    if (request.ends_with("\r\n\r\n")) {
      const std::size_t start = request.find('/');
      std::string path = request.substr(start, request.find(' ', start) - start);
      partial_.erase(connection);
      if (path.starts_with("/slow/")) {
        waiting_.push_back({steady::now() + delay_, connection, std::move(path)});
      } else {
        answer(connection, path);
      }
    }
  }

  std::chrono::milliseconds delay_;
  int listener_ = bench::checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  int epoll_ = bench::checked(epoll_create1(0), "epoll_create1");
  std::unordered_map<int, std::string> partial_;
  std::deque<waiting_request> waiting_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: slow_site DELAY_MS\n";
    return 2;
  }
  site{std::chrono::milliseconds{std::stoi(argv[1])}}.serve();
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
