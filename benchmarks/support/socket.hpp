// Loopback addresses and socket options, for the programs that use bare sockets.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <cstdint>

#include "bench.hpp"

namespace bench {

/// A port of 127.0.0.1, in the form that socket calls take.
class loopback {
 public:
  explicit loopback(std::uint16_t port) {
    address_.sin_family = AF_INET;
    address_.sin_port = htons(port);
    address_.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  }

  sockaddr* data() { return reinterpret_cast<sockaddr*>(&address_); }
  socklen_t size() const { return sizeof address_; }
  std::uint16_t port() const { return ntohs(address_.sin_port); }

 private:
  sockaddr_in address_{};
};

inline void set_option(int socket, int level, int name, int value) {
  checked(setsockopt(socket, level, name, &value, sizeof value), "setsockopt");
}

}  // namespace bench
