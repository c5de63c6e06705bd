#pragma once

// For tests of I/O.

#include <whorl/io/descriptor.hpp>

#include "io/ring_limits.hpp"
#include "support/support.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>

namespace whorl::test {

/// Has the enclosing test case run on ordinary rings, on rings that overflow all the time, and on
/// rings that have only what Linux 5.15 has. Keep it for as long as runtimes are made.
class each_ring {
 public:
  each_ring() {
    constexpr detail::ring_limits tiny{.submissions = 8, .completions = 8, .receive_blocks = 2};
    constexpr detail::ring_limits old{
        .cooperative_task_work = false, .provided_buffers = false, .waits_without_iowait = false};
    const char* const backend = std::getenv("WHORL_BACKEND");
    const int variants = backend != nullptr && std::string_view{backend} == "epoll" ? 1 : 3;
    detail::limits_for_new_rings =
        std::array{detail::ring_limits{}, tiny, old}.at(GENERATE_COPY(range(0, variants)));
  }
  each_ring(const each_ring&) = delete;
  each_ring& operator=(const each_ring&) = delete;
  ~each_ring() { detail::limits_for_new_rings = {}; }
};

/// Bytes in which a stretch that is lost, repeated or out of place shows.
inline std::string patterned(std::size_t size, unsigned seed = 1) {
  std::string block(std::min<std::size_t>(size, 4099), '\0');
  std::ranges::generate(
      block, [random = std::minstd_rand{seed}]() mutable { return static_cast<char>(random()); });
  std::string bytes;
  while (bytes.size() < size) {
    bytes.append(block, 0, size - bytes.size());
  }
  return bytes;
}

inline std::span<std::byte> room_in(std::string& text) {
  return std::as_writable_bytes(std::span{text});
}

/// How many entries a folder of /proc/self has: "fd" or "task".
inline std::ptrdiff_t count_own(const std::string& folder) {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/" + folder}, {});
}

/// Receives until the end, or until it has `enough`.
task<std::string> receive_all(auto& source, std::size_t enough = std::string::npos) {
  std::string all;
  while (all.size() < enough) {
    const io::buffer piece = co_await source.receive();
    if (!piece) {
      break;
    }
    all += piece.text();
  }
  co_return all;
}

/// The two ends of a pipe or socket pair.
struct conduit {
  enum class sort { sockets, pipe, blocking_pipe };

  explicit conduit(sort kind = sort::sockets) {
    std::array<int, 2> fds{};
    detail::expects((kind == sort::sockets ? ::socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data())
                                           : ::pipe(fds.data())) == 0,
                    "no pipe or socket pair");
    if (kind == sort::blocking_pipe) {
      lent = {unique_fd{fds[0]}, unique_fd{fds[1]}};
      reader = io::descriptor::borrow(fds[0], "the reading end");
      writer = io::descriptor::borrow(fds[1], "the writing end");
    } else {
      reader = io::descriptor::adopt(unique_fd{fds[0]}, "the reading end");
      writer = io::descriptor::adopt(unique_fd{fds[1]}, "the writing end");
    }
  }

  void close_reader() {
    reader.close();
    lent[0] = {};
  }
  void close_writer() {
    writer.close();
    lent[1] = {};
  }

  std::array<unique_fd, 2> lent;
  io::descriptor reader;
  io::descriptor writer;
};

/// Has the enclosing test case run on each sort of conduit.
inline conduit::sort each_conduit() {
  return GENERATE(conduit::sort::sockets, conduit::sort::pipe, conduit::sort::blocking_pipe);
}

}  // namespace whorl::test
