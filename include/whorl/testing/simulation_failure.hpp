#pragma once

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace whorl::testing {

/// A simulated run has failed. The message says why, and with which seed.
class simulation_failure : public std::runtime_error {
 public:
  simulation_failure(const std::string& message, std::uint64_t seed,
                     std::exception_ptr cause = nullptr)
      : runtime_error{message}, seed_{seed}, cause_{std::move(cause)} {}

  /// What to give `simulate` for the same run.
  [[nodiscard]] std::uint64_t seed() const noexcept { return seed_; }

  /// What a task threw. Null if the simulator ended the run, as for a deadlock.
  [[nodiscard]] const std::exception_ptr& cause() const noexcept { return cause_; }

 private:
  std::uint64_t seed_;
  std::exception_ptr cause_;
};

}  // namespace whorl::testing
