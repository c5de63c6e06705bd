#include <whorl/testing/explore.hpp>

#include <whorl/base/contract.hpp>
#include <whorl/testing/cancellation.hpp>

#include "testing/simulation.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace whorl::detail {
namespace {

/// What `WHORL_SEED` asks for: "7", or "7:12" with a cancellation point.
std::optional<run_key> key_to_replay() {
  const char* const value = std::getenv("WHORL_SEED");  // NOLINT(concurrency-mt-unsafe)
  const std::string_view text = value != nullptr ? value : "";
  if (text.empty()) {
    return std::nullopt;
  }
  const auto number = [text](std::string_view digits) {
    std::uint64_t parsed = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), parsed);
    if (error != std::errc{} || end != digits.end()) {
      throw std::invalid_argument{
          fmt::format("WHORL_SEED must be SEED or SEED:POINT, not {:?}", text)};
    }
    return parsed;
  };
  const std::size_t colon = text.find(':');
  run_key key{number(text.substr(0, colon))};
  if (colon != std::string_view::npos) {
    key.cancellation_point = number(text.substr(colon + 1));
  }
  return key;
}

/// A mistake in the call itself is no finding of a run, so it comes first, and as it is.
void check_exploration(std::uint64_t runs, const testing::simulation_options& options) {
  refuse_to_block_a_worker("testing::explore");
  expects(runs != 0, "an exploration needs at least one run");
  check_options(options);
}

bool run_or_explain(const keyed_run& run, const run_key& key) {
  const auto explained = [&key](std::string_view message, std::exception_ptr cause) {
    const std::string point =
        key.cancellation_point ? fmt::format(":{}", *key.cancellation_point) : "";
    return testing::simulation_failure{
        fmt::format("{}\nreplay it with WHORL_SEED={}{}", message, key.seed, point), key.seed,
        std::move(cause)};
  };
  try {
    return run(key);
  } catch (const testing::simulation_failure& verdict) {
    throw explained(verdict.what(), verdict.cause());
  } catch (...) {
    const std::exception_ptr thrown = std::current_exception();
    throw explained(fmt::format("{} failed: {}", name_of_run(key), message_of_exception(thrown)),
                    thrown);
  }
}

}  // namespace

void explore_seeds(std::uint64_t runs, const testing::simulation_options& options,
                   const keyed_run& run) {
  check_exploration(runs, options);
  if (const std::optional<run_key> key = key_to_replay()) {
    run_or_explain(run, *key);
    return;
  }
  for (std::uint64_t done = 0; done < runs; ++done) {
    run_or_explain(run, {done + 1});
  }
}

std::uint64_t explore_points(std::uint64_t seeds, const testing::simulation_options& options,
                             const keyed_run& run) {
  check_exploration(seeds, options);
  if (const std::optional<run_key> key = key_to_replay()) {
    return run_or_explain(run, *key) ? 1 : 0;
  }
  std::uint64_t cancellations = 0;
  for (std::uint64_t done = 0; done < seeds; ++done) {
    for (std::uint64_t point = 1; run_or_explain(run, {done + 1, point}); ++point) {
      ++cancellations;
    }
  }
  expects(cancellations != 0,
          "explore_cancellation found nothing to cancel; await that in testing::interruptible");
  return cancellations;
}

}  // namespace whorl::detail
