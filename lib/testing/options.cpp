#include <whorl/testing/options.hpp>

#include <whorl/base/contract.hpp>

#include <fmt/format.h>

#include <utility>

namespace whorl::detail {

void check_options(const testing::simulation_options& options) {
  const testing::network_options& network = options.network;
  for (const auto& [name, probability] : {std::pair{"short_reads", network.short_reads},
                                          {"short_writes", network.short_writes},
                                          {"resets", network.resets},
                                          {"partitions", network.partitions},
                                          {"lost_datagrams", network.lost_datagrams},
                                          {"duplicated_datagrams", network.duplicated_datagrams}}) {
    if (const bool is_sound = 0 <= probability && probability <= 1; !is_sound) {
      throw_usage_error(
          fmt::format("network_options::{} must be from 0 to 1, not {}", name, probability));
    }
  }
  expects(clock::duration{} <= network.min_delay && network.min_delay <= network.max_delay,
          "network_options::min_delay must be from zero to max_delay");
  expects(clock::duration{} <= network.longest_partition,
          "network_options::longest_partition must not be negative");
  expects(network.buffer_size != 0, "network_options::buffer_size must be at least 1");
  expects(options.step_limit != 0, "simulation_options::step_limit must be at least 1");
}

}  // namespace whorl::detail
