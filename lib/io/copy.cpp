// A relay is three tasks: one for each way, and one that watches the time. They keep their errors
// here and only ever end by themselves or by the relay's cancelling them, since the two ways often
// fail together, for one cause.

#include <whorl/io/copy.hpp>

#include <whorl/scope/enclosure.hpp>
#include <whorl/scope/when_all.hpp>
#include <whorl/time/sleep.hpp>

#include "io/system_failure.hpp"

#include <fmt/format.h>

#include <atomic>
#include <optional>

namespace whorl::detail {
namespace {

/// After a write of all that is buffered: drops what has gone out, and gives how much that is.
std::size_t consume_written(buffered_input& from, byte_sink& to, outcome<>& wrote) {
  const std::size_t count = to.count_written(wrote, from.buffered().size());
  from.consume(count);
  return count;
}

class running_relay {
 public:
  fallible<io::relay_totals> run(relay_end first, relay_end second, clock::duration idle_timeout) {
    io::relay_totals totals;
    auto joined = co_await region_.run(
        to_task(when_all(pass(first.input, second.output, totals.first_to_second),
                         pass(second.input, first.output, totals.second_to_first),
                         watch(first.output, second.output, idle_timeout))));
    if (first_failure_) {
      co_return std::move(*first_failure_);
    }
    if (open_ways_ != 0) {
      co_return joined ? failure::cancellation() : joined.take_error();
    }
    co_return totals;
  }

 private:
  task<> pass(buffered_input& from, byte_sink& to, std::uint64_t& total) {
    bool has_ended = false;
    for (bool is_open = true; is_open;) {
      auto ended = co_await attempt(from.at_end());
      if (!ended) {
        stop(ended.take_error());
        co_return;
      }
      note_activity();
      task<> step = *ended ? to.shut_down() : to.write(bytes_of(from.buffered()));
      auto wrote = co_await attempt(std::move(step));
      total += *ended ? 0 : consume_written(from, to, wrote);
      if (wrote.is_cancellation()) {
        co_return;
      }
      note_activity();
      has_ended = *ended;
      is_open = wrote && !has_ended;
      // After any other error the peer has gone, so the opposite way ends by itself.
      if (!wrote && is_shortage(wrote.error())) {
        stop(wrote.take_error());
      } else if (!wrote) {
        note(wrote.take_error());
      }
    }
    if (--open_ways_ == 0) {
      region_.cancel();
      co_return;
    }
    // After a failed write, the source may take nothing from the opposite way until it is rid of
    // what it has to send. That is no activity, or a source without end would never time out.
    while (!has_ended) {
      from.consume(from.buffered().size());
      auto ended = co_await attempt(from.at_end());
      has_ended = !ended || *ended;
      if (!ended && is_shortage(ended.error())) {
        region_.cancel();
      }
    }
  }

  task<> watch(const byte_sink& first, const byte_sink& second, clock::duration idle_timeout) {
    const auto deadline = [&] {
      return later_by(last_activity_.load(std::memory_order_relaxed), idle_timeout);
    };
    while (clock::now() < deadline()) {
      if (const auto slept = co_await attempt(sleep_until(deadline())); !slept) {
        co_return;
      }
    }
    stop(failure{std::errc::timed_out,
                 fmt::format("relay between {} and {} (idle)", first.name(), second.name())});
  }

  // Relaxed: the time guards no other data.
  void note_activity() noexcept { last_activity_.store(clock::now(), std::memory_order_relaxed); }

  void note(failure why) noexcept {
    if (!why.is_cancellation() && !has_failed_.exchange(true)) {
      first_failure_.emplace(std::move(why));
    }
  }

  void stop(failure why) noexcept {
    note(std::move(why));
    region_.cancel();
  }

  enclosure region_{"a relay"};
  std::atomic<clock::time_point> last_activity_{clock::now()};
  std::atomic<int> open_ways_{2};
  /// Whoever sets the flag writes the failure, which is read once all three have ended.
  std::atomic<bool> has_failed_{false};
  std::optional<failure> first_failure_;
};

}  // namespace

fallible<std::uint64_t> copy_to_end(buffered_input& from, byte_sink& to) {
  for (std::uint64_t total = 0;;) {
    auto ended = co_await attempt(from.at_end());
    if (!ended) {
      co_return ended.take_error();
    }
    if (*ended) {
      co_return total;
    }
    auto wrote = co_await attempt(to.write(bytes_of(from.buffered())));
    total += consume_written(from, to, wrote);
    if (!wrote) {
      co_return wrote.take_error();
    }
  }
}

fallible<io::relay_totals> relay_between(relay_end first, relay_end second,
                                         clock::duration idle_timeout) {
  running_relay relay;
  co_return co_await attempt(relay.run(first, second, clamp_duration(idle_timeout)));
}

}  // namespace whorl::detail
