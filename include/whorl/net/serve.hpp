#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/base/moved.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/sync/semaphore.hpp>

#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <utility>

namespace whorl {
namespace net {

/// The limits of `serve`.
struct serve_options {
  /// How many handlers may run at once. Further clients wait in the listener's queue.
  std::size_t max_connections = 100'000;

  /// How long handlers may go on after `serve` has been cancelled.
  clock::duration grace = std::chrono::seconds{5};

  /// Whether to give the heap's free pages back to the system a second after most connections have
  /// gone. The C library would keep them. Other threads may wait for the heap meanwhile.
  bool trims_heap = true;
};

/// A source of connections, such as `tcp_listener` and `unix_listener`.
template <class Listener>
concept listener = std::movable<Listener> && requires(Listener& source) {
  { source.accept() } -> awaitable;
  source.close();
};

/// What `accept` gives.
template <listener Listener>
using connection_t = await_result_t<decltype(std::declval<Listener&>().accept())>;

/// A coroutine that takes a connection of `Listener`, and gives no value that would be dropped.
template <class Handler, class Listener>
concept connection_handler =
    std::invocable<detail::owned_t<Handler>&, connection_t<Listener>> &&
    std::is_void_v<
        await_result_t<std::invoke_result_t<detail::owned_t<Handler>&, connection_t<Listener>>>>;

}  // namespace net

namespace detail {

class ebb_watch;

struct ebb_leaver {
  void operator()(ebb_watch* watch) const noexcept;
};

/// What a connection holds for as long as its handler runs.
class connection_place {
 public:
  connection_place(semaphore::guard permit,
                   std::unique_ptr<ebb_watch, ebb_leaver> presence) noexcept
      : permit_{std::move(permit)}, presence_{std::move(presence)} {}

 private:
  semaphore::guard permit_;
  std::unique_ptr<ebb_watch, ebb_leaver> presence_;
};

/// The part of a server that knows the types of its listener and handler.
class acceptor {
 public:
  virtual ~acceptor() = default;

  /// Accepts a connection and spawns its handler, which keeps `place`.
  virtual fallible<> accept_into(scope& handlers, connection_place place) = 0;
  virtual void close() = 0;
};

template <net::listener Listener, class Handler>
class acceptor_for final : public acceptor {
  using connection = net::connection_t<Listener>;

 public:
  acceptor_for(Listener listener, Handler handler)
      : listener_{std::move(listener)}, handler_{std::move(handler)} {}

  fallible<> accept_into(scope& handlers, connection_place place) override {
    outcome<connection> accepted = co_await whorl::attempt(listener_.accept());
    if (!accepted) {
      co_return accepted.take_error();
    }
    handlers.spawn(&acceptor_for::call_handler, this, std::move(*accepted), std::move(place));
    co_return {};
  }

  void close() override { listener_.close(); }

 private:
  /// A task keeps its arguments to the end, so `place` needs no coroutine frame to hold it.
  auto call_handler(connection&& peer, connection_place&& /*place*/) {
    return std::invoke(handler_, std::move(peer));
  }

  Listener listener_;
  Handler handler_;
};

task<> run_server(std::unique_ptr<acceptor> source, net::serve_options options,
                  error_handler on_error);

}  // namespace detail

namespace net {

/// Accepts connections until it is cancelled, and runs `handler(connection)` for each as a task of
/// its own. All those tasks share the one handler, on any worker.
///
/// A handler's failure goes to `on_error`, or without one to the runtime's error handler, and
/// disturbs no other. So does a lack of descriptors or memory, which `serve` waits out. It throws
/// `std::system_error` only if the listener is broken, and `usage_error` if `max_connections` is 0.
///
/// Cancelling it closes the listener. The handlers are shielded until `options.grace` has passed,
/// and cancelled then. When the last has ended, `serve` throws `cancelled`.
template <listener Listener, connection_handler<Listener> Handler, class OnError = std::nullptr_t>
  requires std::constructible_from<error_handler, detail::owned_t<OnError>>
task<> serve(Listener source, Handler&& handler, serve_options options = {},
             OnError&& on_error = nullptr) {
  detail::refuse_fragile_temporaries<Handler, OnError>();
  return detail::run_server(
      std::make_unique<detail::acceptor_for<Listener, detail::owned_t<Handler>>>(
          std::move(source), detail::pass<Handler>(handler)),
      options, error_handler{detail::pass<OnError>(on_error)});
}

task<> serve(...) = delete;  // Pass a listener and a coroutine: task<> f(tcp_stream by_value).

}  // namespace net
}  // namespace whorl
