#pragma once

#include <whorl/base/clock.hpp>
#include <whorl/core/failure.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace whorl {
namespace testing {

/// How the in-memory network behaves. Each `double` is a probability. By default the network does
/// only what a healthy one may do at any time.
struct network_options {
  /// Each packet takes a seeded time between these two. Datagrams may overtake each other.
  clock::duration min_delay = std::chrono::microseconds{50};
  clock::duration max_delay = std::chrono::milliseconds{2};

  /// That a TCP read gives less than has arrived.
  double short_reads = 0.25;

  /// That TCP takes only a part of a write, and the rest once that part has arrived.
  double short_writes = 0.25;

  /// That a packet of TCP data resets its connection at both ends, instead of arriving.
  double resets = 0;

  /// That a packet between two hosts partitions them, for a seeded time up to `longest_partition`.
  double partitions = 0;
  clock::duration longest_partition = std::chrono::seconds{10};

  /// That a datagram never arrives, and that it arrives twice.
  double lost_datagrams = 0;
  double duplicated_datagrams = 0;

  /// How many unread bytes a socket holds. Beyond that, TCP writes wait and datagrams are dropped.
  std::size_t buffer_size = std::size_t{64} * 1024;
};

/// The last argument of `simulate` and `explore`.
struct simulation_options {
  /// What the seed may do to packets.
  network_options network{};

  /// A run fails after about this many awaits. That ends one that is stuck while something, such as
  /// an `interval`, keeps going.
  std::uint64_t step_limit = 20'000'000;

  /// Takes the failures that have no caller to reach. Without it, the first one fails the run.
  error_handler on_error{};
};

}  // namespace testing

namespace detail {

/// Throws `usage_error`, naming an option that makes no sense.
void check_options(const testing::simulation_options& options);

}  // namespace detail
}  // namespace whorl
