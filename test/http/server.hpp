#pragma once

// A server that does as its test says, on plain threads, so that it shares nothing with whorl.

#include <whorl/base/unique_fd.hpp>
#include <whorl/http.hpp>

#include "support/support.hpp"

#include <atomic>
#include <cstddef>
#include <functional>
#include <list>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>

namespace whorl::test {

/// One request, as a handler sees it. Once the client has gone, these end the handler.
class http_peer {
 public:
  explicit http_peer(int socket) : socket_{socket} {}

  /// Waits for the head of the next request.
  void read_head();
  std::string read_body();

  void write(std::string_view bytes) const;

  /// `headers` is whole lines.
  void reply(int status, std::string_view body, std::string_view headers = {}) const;
  void redirect(int status, const std::string& location) const;

  /// Passes bytes between the client and that port of 127.0.0.1, until either closes.
  [[noreturn]] void relay_to(int port) const;

  /// Waits for the client to close the connection.
  void hang() const;
  [[noreturn]] void close() const;
  [[noreturn]] void reset() const;

  std::string head;
  std::string target;

 private:
  void fill();
  std::string read_through(std::string_view delimiter);
  std::string read_exactly(std::size_t count);

  int socket_;
  std::string input_;
};

/// A listening socket on a free port of 127.0.0.1.
struct loopback_listener {
  loopback_listener();

  unique_fd socket;
  int port;
};

/// Calls its handler for each request. It must outlive its clients.
class http_server {
 public:
  explicit http_server(std::function<void(http_peer&)> handler);
  ~http_server();

  [[nodiscard]] std::string url(std::string_view target = "/") const;
  [[nodiscard]] int port() const { return listener_.port; }

  /// Blocks until at most `count` connections are open.
  void await_open(int count) const;

  std::atomic<int> accepted = 0;
  std::atomic<int> requests = 0;

 private:
  void serve(unique_fd connection);

  std::function<void(http_peer&)> handler_;
  loopback_listener listener_;
  std::atomic<int> open_ = 0;
  std::list<std::jthread> connections_;
  std::jthread acceptor_;
};

/// Replies with the request as it came.
void mirror(http_peer& peer);

/// Bytes in which a gap or repeat shows.
std::string patterned(std::size_t size);

/// `text`, compressed.
std::string gzipped(std::string_view text);

/// The `std::system_error` with which an operation ends.
template <class Operation>
std::system_error error_from(Operation operation) {
  try {
    run(std::move(operation));
  } catch (const std::system_error& error) {
    return error;
  }
  return std::error_code{};
}

}  // namespace whorl::test
