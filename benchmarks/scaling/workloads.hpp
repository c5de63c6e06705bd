#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace scaling {

/// A runtime on the modelled machine.
class subject;

/// One that is never destroyed. Its workers are asleep when this returns.
subject& start_subject(std::size_t workers);

struct workload {
  std::string_view name;
  /// Gives the number of tasks, or of whatever else the name says that the counts are for.
  std::size_t (*run)(subject& on);
};

std::span<const workload> workloads();

}  // namespace scaling
