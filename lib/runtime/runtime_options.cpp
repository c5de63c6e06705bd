#include <whorl/runtime/runtime_options.hpp>

#include "runtime/processors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

namespace whorl::detail {
namespace {

constexpr std::size_t most_workers = runtime_options::most_workers;

std::size_t default_workers() {
  const char* const setting = std::getenv("WHORL_WORKERS");  // NOLINT(concurrency-mt-unsafe)
  if (setting == nullptr || *setting == '\0') {
    return std::min(allowed_processors(), most_workers);
  }
  const std::string_view text = setting;
  std::size_t count = 0;
  const char* const end = std::from_chars(text.begin(), text.end(), count).ptr;
  if (end != text.end() || count == 0 || count > most_workers) {
    throw std::invalid_argument{fmt::format(
        "WHORL_WORKERS is \"{}\", but must be a whole number from 1 to {}", text, most_workers)};
  }
  return count;
}

template <class... Args>
void require_option(bool is_possible, fmt::format_string<Args...> complaint, Args&&... args) {
  if (!is_possible) {
    throw_usage_error("runtime_options::" + fmt::format(complaint, std::forward<Args>(args)...));
  }
}

}  // namespace

runtime_options checked_options(runtime_options options) {
  require_option(options.workers <= most_workers, "workers is {}, but the limit is {}",
                 options.workers, most_workers);
  require_option(options.max_spares <= most_workers, "max_spares is {}, but the limit is {}",
                 options.max_spares, most_workers);
  require_option(options.max_submissions != 0U, "max_submissions is 0, so nothing could run");
  const auto* const handler = std::get_if<rejection_handler>(&options.when_full);
  require_option(handler == nullptr || *handler != nullptr, "when_full is an empty function");

  const blocking_options& pool = options.blocking;
  require_option(pool.max_threads != 0, "blocking.max_threads is 0, so no blocking call could run");
  require_option(pool.min_threads <= pool.max_threads,
                 "blocking.min_threads is {}, but blocking.max_threads is only {}",
                 pool.min_threads, pool.max_threads);
  require_option(pool.keep_alive >= clock::duration::zero(), "blocking.keep_alive is negative");

  require_option(options.stalls.threshold > clock::duration::zero(),
                 "stalls.threshold is not positive");
  require_option(options.stalls.min_interval >= clock::duration::zero(),
                 "stalls.min_interval is negative");

  if (options.workers == 0) {
    options.workers = default_workers();
  }
  return options;
}

}  // namespace whorl::detail
