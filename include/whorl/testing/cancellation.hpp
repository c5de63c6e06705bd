#pragma once

#include <whorl/base/stored.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/scope/enclosure.hpp>
#include <whorl/testing/explore.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace whorl {
namespace detail {

/// Marks the tasks whose suspension points a simulation counts, and may cancel at.
class interruptible_enclosure final : public enclosure {
 public:
  interruptible_enclosure() noexcept : enclosure{"testing::interruptible"} {}
  ~interruptible_enclosure();
};

template <class T>
fallible<std::optional<stored_t<T>>> run_interruptibly(task<T> child) {
  interruptible_enclosure region;
  outcome<T> ended = co_await region.run(std::move(child));
  std::optional<stored_t<T>> kept;
  if (ended) {
    kept.emplace(std::forward<value_t<T>>(*ended));
  } else if (!ended.is_cancellation() || region.owner()->is_cancelled()) {
    co_return ended.take_error();
  }
  co_return std::move(kept);
}

std::uint64_t explore_points(std::uint64_t seeds, const testing::simulation_options& options,
                             const keyed_run& run);

}  // namespace detail

namespace testing {

/// Awaits `operand`, which is what `explore_cancellation` cancels. Gives its result in a
/// `std::optional`, which is empty if it was cut short, or throws its exception. Cancellation from
/// outside stays `cancelled`.
template <awaitable Operand>
auto interruptible(Operand&& operand) {
  return detail::run_interruptibly(whorl::to_task(std::forward<Operand>(operand)));
}

/// As `explore`, but with many runs for each seed. They cancel the `interruptible` part of `fn` at
/// each of its suspension points in turn, those of its children included: before an operation
/// begins, while it waits, and once it has completed. The last run cancels nothing.
///
/// Gives the number of runs that cancelled. Throws `usage_error` if `fn` awaits no `interruptible`.
template <class Fn>
  requires spawnable<const Fn&>
std::uint64_t explore_cancellation(std::uint64_t seeds, const Fn& fn,
                                   const simulation_options& options = {}) {
  return detail::explore_points(seeds, options, detail::runs_of(fn, options));
}

}  // namespace testing
}  // namespace whorl
