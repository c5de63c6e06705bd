#pragma once

// The referee of `race` and `first_ok`. Each entrant reports once, from any thread, and writes only
// its own place. The two indices are decided by compare-and-swap, and read once all entrants have
// been joined, which orders everything else.

#include <whorl/core/failure.hpp>
#include <whorl/scope/enclosure.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <limits>
#include <vector>

namespace whorl::detail {

class contest final : public enclosure {
 public:
  enum class rule : std::uint8_t { first_to_finish, first_to_succeed };

  /// Throws `usage_error` if there are no entrants.
  contest(rule decided_by, std::size_t entrants);

  void entrant_succeeded(std::size_t index) noexcept;
  void entrant_failed(std::size_t index, failure why) noexcept;

  /// Once all have ended: the winner, or what to throw. It reports the failures that the caller
  /// will not get.
  outcome<std::size_t> verdict() noexcept;

  /// What each entrant of a `first_to_succeed` contest threw, or null.
  std::vector<std::exception_ptr> errors();

 private:
  static constexpr std::size_t nobody = std::numeric_limits<std::size_t>::max();

  /// True if `index` is the first to claim `place`.
  static bool claim(std::atomic<std::size_t>& place, std::size_t index) noexcept;

  rule rule_;
  std::atomic<std::size_t> winner_{nobody};
  std::atomic<std::size_t> first_to_fail_{nobody};
  /// Cancellation stands for an entrant that has not failed.
  std::vector<failure> failures_;
};

}  // namespace whorl::detail
