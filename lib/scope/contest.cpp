#include <whorl/scope/contest.hpp>

#include <whorl/base/contract.hpp>

#include <algorithm>
#include <iterator>
#include <utility>

namespace whorl::detail {

contest::contest(rule decided_by, std::size_t entrants)
    : enclosure{decided_by == rule::first_to_finish ? "race" : "first_ok"}, rule_{decided_by} {
  expects(entrants != 0, "race or first_ok was given an empty range, which nothing could win");
  failures_.reserve(entrants);
  std::generate_n(std::back_inserter(failures_), entrants, failure::cancellation);
}

bool contest::claim(std::atomic<std::size_t>& place, std::size_t index) noexcept {
  std::size_t holder = nobody;
  return place.compare_exchange_strong(holder, index, std::memory_order_relaxed);
}

void contest::entrant_succeeded(std::size_t index) noexcept {
  if (claim(winner_, index)) {
    cancel();
  }
}

void contest::entrant_failed(std::size_t index, failure why) noexcept {
  if (why.is_cancellation()) {
    return;
  }
  failures_[index] = std::move(why);
  if (rule_ == rule::first_to_succeed) {
    claim(first_to_fail_, index);
  } else if (claim(winner_, index)) {
    cancel();
  }
}

outcome<std::size_t> contest::verdict() noexcept {
  const std::size_t winner = winner_;
  if (winner != nobody && rule_ == rule::first_to_succeed) {
    return winner;
  }
  std::size_t decider = winner;
  if (winner == nobody && std::ranges::none_of(failures_, &failure::is_cancellation)) {
    decider = first_to_fail_;
  }
  failure thrown = decider != nobody ? std::move(failures_[decider]) : failure::cancellation();
  for (failure& further : failures_) {
    report_unclaimed(std::move(further));
  }
  if (winner != nobody && thrown.is_cancellation()) {
    return winner;
  }
  return thrown;
}

std::vector<std::exception_ptr> contest::errors() {
  std::vector<std::exception_ptr> thrown(failures_.size());
  std::ranges::transform(failures_, thrown.begin(), [](failure& why) {
    return why.is_cancellation() ? nullptr : why.exception();
  });
  return thrown;
}

}  // namespace whorl::detail
