// Each lookup has a c-ares channel to itself. So nothing is shared between tasks, changes to the
// system's files count at once, and cancelling is destroying. The channel's sockets are gathered in
// an epoll set, which gives the task one descriptor to wait for.

#include "net/dns_lookup.hpp"

#include <whorl/base/unique_fd.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/time/timeout.hpp>

#include "io/system_failure.hpp"

#include <ares.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>
#include <memory>
#include <optional>

namespace whorl::detail {
namespace {

/// c-ares wants this done before the program has a second thread.
const int ares_library_status = ::ares_library_init(ARES_LIB_INIT_ALL);

struct ares_deleter {
  void operator()(ares_channel channel) const noexcept { ::ares_destroy(channel); }
  void operator()(ares_addrinfo* answer) const noexcept { ::ares_freeaddrinfo(answer); }
};

std::error_code code_of_ares_status(int status) noexcept {
  switch (status) {
    case ARES_SUCCESS:
    case ARES_ENODATA:
    case ARES_ENOTFOUND:
      return net::dns_errc::not_found;
    case ARES_ETIMEOUT:
      return std::make_error_code(std::errc::timed_out);
    case ARES_ENOMEM:
      return std::make_error_code(std::errc::not_enough_memory);
    default:
      return net::dns_errc::server_failure;
  }
}

class ares_lookup {
 public:
  explicit ares_lookup(unique_fd sockets) noexcept : sockets_{std::move(sockets)} {}
  ares_lookup(const ares_lookup&) = delete;
  ares_lookup& operator=(const ares_lookup&) = delete;

  void start(const net::resolver_options& options, const std::string& name) {
    if (const int status = open_channel(options); status != ARES_SUCCESS) {
      status_ = status;
      return;
    }
    ares_addrinfo_hints hints{};
    hints.ai_family = AF_UNSPEC;
    hints.ai_flags = ARES_AI_NOSORT;
    errno = 0;
    ::ares_getaddrinfo(channel_.get(), name.c_str(), nullptr, &hints, take_answer, this);
  }

  [[nodiscard]] bool is_done() const noexcept { return status_.has_value() || shortage_; }
  [[nodiscard]] int fd() const noexcept { return sockets_.get(); }

  /// How long until c-ares wants to ask again, or to give up.
  [[nodiscard]] std::chrono::microseconds patience() const noexcept {
    timeval longest{.tv_sec = 1, .tv_usec = 0};
    timeval room{};
    const timeval& left = *::ares_timeout(channel_.get(), &longest, &room);
    return std::chrono::seconds{left.tv_sec} + std::chrono::microseconds{left.tv_usec};
  }

  void advance() noexcept {
    errno = 0;
    std::array<epoll_event, 8> events{};
    const int count = ::epoll_wait(fd(), events.data(), events.size(), 0);
    for (const epoll_event& event : std::span{events}.first(std::max(count, 0))) {
      const int socket = event.data.fd;
      ::ares_process_fd(channel_.get(), (event.events & ~EPOLLOUT) != 0 ? socket : ARES_SOCKET_BAD,
                        (event.events & EPOLLOUT) != 0 ? socket : ARES_SOCKET_BAD);
    }
    ::ares_process_fd(channel_.get(), ARES_SOCKET_BAD, ARES_SOCKET_BAD);
  }

  outcome<std::vector<net::endpoint>> result(const std::string& name, std::uint16_t port) const {
    std::vector<net::endpoint> found;
    for (auto* node = answer_ ? answer_->nodes : nullptr; node != nullptr; node = node->ai_next) {
      if (const auto address = net::endpoint::from_native(node->ai_addr, node->ai_addrlen)) {
        found.emplace_back(address->address(), port);
      }
    }
    if (!found.empty()) {
      return found;
    }
    if (shortage_) {
      return failure_of(shortage_, "resolve", name);
    }
    const int status = status_.value_or(ARES_ECANCELLED);
    const std::error_code code = code_of_ares_status(status);
    return failure_of(code, "resolve",
                      code == net::dns_errc::server_failure
                          ? fmt::format("{} ({})", name, ::ares_strerror(status))
                          : name);
  }

 private:
  int open_channel(const net::resolver_options& options) {
    if (ares_library_status != ARES_SUCCESS) {
      return ares_library_status;
    }
    constexpr std::chrono::milliseconds longest_timeout = std::chrono::hours{1};
    ares_options settings{};
    settings.flags = ARES_FLAG_NOSEARCH;
    settings.timeout = static_cast<int>(std::min(options.timeout, longest_timeout).count());
    settings.tries = options.attempts;
    settings.sock_state_cb = watch_socket;
    settings.sock_state_cb_data = this;
    int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
#ifdef ARES_OPT_MAXTIMEOUTMS
    settings.maxtimeout = static_cast<int>(longest_timeout.count());  // Or it is five seconds.
    given |= ARES_OPT_MAXTIMEOUTMS;
#endif
    if (!options.servers.empty()) {
      // In c-ares 1.18, getaddrinfo ignores the flag, and so needs an empty list of domains too.
      given |= ARES_OPT_FLAGS | ARES_OPT_DOMAINS;
    }
    ares_channel opened = nullptr;
    const int status = ::ares_init_options(&opened, &settings, given);
    channel_.reset(opened);
    if (status != ARES_SUCCESS || options.servers.empty()) {
      return status;
    }
    std::string list;
    for (const net::endpoint& server : options.servers) {
      list.append(list.empty() ? "" : ",").append(server.to_string());
    }
    return ::ares_set_servers_ports_csv(opened, list.c_str());
  }

  static void watch_socket(void* lookup, ares_socket_t socket, int reads, int writes) noexcept {
    const int set = static_cast<ares_lookup*>(lookup)->fd();
    epoll_event wanted{.events = (reads != 0 ? EPOLLIN : 0U) | (writes != 0 ? EPOLLOUT : 0U),
                       .data = {.fd = socket}};
    if (wanted.events == 0) {
      ::epoll_ctl(set, EPOLL_CTL_DEL, socket, nullptr);
    } else if (::epoll_ctl(set, EPOLL_CTL_ADD, socket, &wanted) < 0 &&
               (errno != EEXIST || ::epoll_ctl(set, EPOLL_CTL_MOD, socket, &wanted) < 0)) {
      static_cast<ares_lookup*>(lookup)->shortage_ = last_error();
    }
  }

  static void take_answer(void* lookup, int status, int /*timeouts*/,
                          ares_addrinfo* answer) noexcept {
    ares_lookup& self = *static_cast<ares_lookup*>(lookup);
    // c-ares has one status for a server that refuses and for a socket that it could not open.
    if (status == ARES_ECONNREFUSED && (errno == EMFILE || errno == ENFILE)) {
      self.shortage_ = last_error();
    }
    self.status_ = status;
    self.answer_.reset(answer);
  }

  unique_fd sockets_;
  std::optional<int> status_;
  /// What the system has refused this lookup, which no server is to blame for.
  std::error_code shortage_;
  std::unique_ptr<ares_addrinfo, ares_deleter> answer_;
  /// Last, because destroying it calls back.
  std::unique_ptr<std::remove_pointer_t<ares_channel>, ares_deleter> channel_;
};

}  // namespace

fallible<std::vector<net::endpoint>> look_up(const net::resolver_options& options,
                                             const std::string& name, std::uint16_t port) {
  unique_fd sockets{::epoll_create1(EPOLL_CLOEXEC)};
  if (!sockets) {
    co_return failure_of(last_error(), "resolve", name);
  }
  ares_lookup lookup{std::move(sockets)};
  for (lookup.start(options, name); !lookup.is_done(); lookup.advance()) {
    auto woken = co_await attempt(with_timeout(lookup.patience(), io::wait_readable(lookup.fd())));
    if (!woken && woken.error().code() != std::errc::timed_out) {
      co_return woken.take_error();
    }
  }
  co_return lookup.result(name, port);
}

}  // namespace whorl::detail
