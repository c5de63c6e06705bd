// A server is a supervisor scope that cancellation from outside does not reach. That only sets an
// event, on which the scope's body stops accepting, waits for the handlers, and cancels the rest.

#include <whorl/net/serve.hpp>

#include <whorl/scope/enclosure.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/sleep.hpp>
#include <whorl/time/timeout.hpp>

#include "io/system_failure.hpp"
#include "net/ebb_watch.hpp"

#include <algorithm>

namespace whorl::detail {
namespace {

constexpr clock::duration shortest_back_off = std::chrono::milliseconds{1};
constexpr clock::duration longest_back_off = std::chrono::milliseconds{100};

/// A server at its limit of descriptors meets it with every client, and must not flood the log.
constexpr clock::duration complaint_interval = std::chrono::seconds{10};

/// A shield that tells what is inside when it has held off a cancellation.
class telling_shield final : public enclosure {
 public:
  explicit telling_shield(event& told) noexcept : enclosure{"a server"}, told_{&told} {
    surroundings.limit = nullptr;
  }

 private:
  bool withdraw() noexcept override {
    told_->set();
    return false;
  }

  event* told_;
};

/// Any other error is a shortage, or belongs to the connection that was being accepted.
bool ends_accepting(failure& why) noexcept {
  const std::error_code code = why.code();
  return code ? code == std::errc::bad_file_descriptor || code == std::errc::invalid_argument ||
                    code == std::errc::not_a_socket
              : !is_shortage(why);
}

error_handler runtime_error_handler() {
  return [home = current_fiber().parent().inherited().home](const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (...) {
      home->report(failure::current_exception());
    }
  };
}

class running_server {
 public:
  running_server(acceptor& source, const net::serve_options& options, error_handler on_error)
      : source_{&source},
        options_{options},
        on_error_{on_error ? std::move(on_error) : runtime_error_handler()},
        places_{options.max_connections} {}

  fallible<> run() {
    const auto body = [this](scope& handlers) { return supervise(handlers); };
    telling_shield region{stop_};
    outcome<> ended = co_await region.run(whorl::to_task(with_supervisor(on_error_, body)));
    if (!ended) {
      co_return ended.take_error();
    }
    co_return failure::cancellation();
  }

 private:
  task<> supervise(scope& handlers) {
    // Holding every place means that no handler is left. This is made first, so that a lack of
    // memory cannot cost the handlers their grace.
    auto draining = with_timeout(options_.grace, places_.acquire(options_.max_connections));
    if (options_.trims_heap) {
      handlers.spawn(&ebb_watch::trim_after_each_ebb, &connections_);
    }
    std::ignore = co_await race(stop_.wait(), accept_all(handlers));
    source_->close();
    std::ignore = co_await attempt(std::move(draining));
    handlers.cancel();
  }

  fallible<> accept_all(scope& handlers) {
    clock::duration back_off = shortest_back_off;
    for (;;) {
      outcome<semaphore::guard> permit = co_await attempt(places_.acquire());
      if (!permit) {
        co_return permit.take_error();
      }
      connection_place place{std::move(*permit), connections_.enter()};
      outcome<> accepted;
      try {
        accepted = co_await attempt(source_->accept_into(handlers, std::move(place)));
      } catch (const std::bad_alloc&) {
        accepted.fail(failure::current_exception());
      }
      if (accepted) {
        back_off = shortest_back_off;
        continue;
      }
      if (ends_accepting(accepted.error())) {
        co_return accepted.take_error();
      }
      complain(accepted.error());
      std::ignore = co_await attempt(sleep_for(back_off));
      back_off = std::min(2 * back_off, longest_back_off);
    }
  }

  void complain(failure& why) {
    if (const clock::time_point now = clock::now(); now >= next_complaint_) {
      next_complaint_ = now + complaint_interval;
      on_error_(why.exception());
    }
  }

  acceptor* source_;
  net::serve_options options_;
  error_handler on_error_;
  semaphore places_;
  ebb_watch connections_;
  event stop_;
  clock::time_point next_complaint_ = clock::time_point::min();
};

fallible<> own_and_run_server(std::unique_ptr<acceptor> source, net::serve_options options,
                              error_handler on_error) {
  running_server server{*source, options, std::move(on_error)};
  co_return co_await attempt(server.run());
}

}  // namespace

task<> run_server(std::unique_ptr<acceptor> source, net::serve_options options,
                  error_handler on_error) {
  expects(options.max_connections != 0, "serve needs a max_connections of at least 1");
  return own_and_run_server(std::move(source), options, std::move(on_error));
}

}  // namespace whorl::detail
