#include <whorl/net/unix_socket.hpp>

#include <whorl/time/sleep.hpp>

#include "net/socket_calls.hpp"

#include <fmt/format.h>
#include <sys/un.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <limits>

namespace whorl::net {
namespace {

struct unix_address {
  sockaddr_un storage;
  socklen_t size;

  [[nodiscard]] const sockaddr* native() const noexcept {
    return reinterpret_cast<const sockaddr*>(&storage);
  }
};

/// As `ss` and `/proc/net/unix` show it.
std::string printable_path(std::string_view path) {
  std::string name{path};
  std::ranges::replace(name, '\0', '@');
  return name;
}

outcome<unix_address> parse_unix_path(std::string_view path, std::string_view operation) {
  unix_address made{{AF_UNIX, {}},
                    static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size())};
  if (path.size() >= sizeof made.storage.sun_path) {
    return failure{std::errc::filename_too_long,
                   fmt::format("{} {}", operation, printable_path(path))};
  }
  if (path.empty() || (path.front() != '\0' && path.find('\0') != std::string::npos)) {
    return failure{std::errc::invalid_argument,
                   fmt::format("{} {:?} (not a path)", operation, path)};
  }
  std::ranges::copy(path, std::begin(made.storage.sun_path));
  return made;
}

}  // namespace

fallible<unix_stream> unix_stream::connect(std::string path) {
  outcome<unix_address> address = parse_unix_path(path, "connect");
  if (!address) {
    co_return address.take_error();
  }
  outcome<descriptor> opened = open({AF_UNIX, SOCK_STREAM}, "connect", printable_path(path));
  if (!opened) {
    co_return opened.take_error();
  }
  unix_stream stream{std::move(*opened)};
  // Nothing announces that a full queue has room again.
  constexpr std::chrono::milliseconds longest_pause{50};
  for (std::chrono::milliseconds pause{1};; pause = std::min(2 * pause, longest_pause)) {
    outcome<> step = co_await attempt(stream.connect_to(address->native(), address->size));
    if (step) {
      co_return std::move(stream);
    }
    if (step.error().code() == std::errc::resource_unavailable_try_again) {
      step = co_await attempt(sleep_for(pause));
    }
    if (!step) {
      co_return step.take_error();
    }
  }
}

std::pair<unix_stream, unix_stream> unix_stream::pair() {
  std::array<int, 2> ends{};
  if (detail::socket_calls::current().open_pair(ends) < 0) {
    throw std::system_error{errno, std::generic_category(), "socketpair"};
  }
  unique_fd unowned{ends[1]};
  unix_stream first{own(ends[0], {AF_UNIX, SOCK_STREAM}, "a socket pair")};
  return {std::move(first),
          unix_stream{own(unowned.release(), {AF_UNIX, SOCK_STREAM}, "a socket pair")}};
}

unix_stream unix_stream::adopt(unique_fd connected) {
  return unix_stream{adopt_as(std::move(connected), {AF_UNIX, SOCK_STREAM})};
}

unix_listener unix_listener::bind(std::string_view path) {
  const unix_address address = parse_unix_path(path, "bind").take();
  unix_listener listener{open({AF_UNIX, SOCK_STREAM}, "bind", printable_path(path)).take()};
  listener.bind_to(address.native(), address.size);
  listener.start_listening(std::numeric_limits<int>::max());
  return listener;
}

unix_listener unix_listener::adopt(unique_fd listening) {
  return unix_listener{adopt_as(std::move(listening), {AF_UNIX, SOCK_STREAM, true})};
}

unix_stream unix_listener::make_stream(int fd, std::string name) {
  return unix_stream{own(fd, {AF_UNIX, SOCK_STREAM}, std::move(name))};
}

outcome<unix_stream> unix_listener::accept_operation::finish() {
  if (outcome<std::size_t> accepted = conclude(); !accepted) {
    return accepted.take_error();
  }
  return make_stream(result, std::move(name_));
}

}  // namespace whorl::net
