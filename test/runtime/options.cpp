#include "runtime/processors.hpp"
#include "support/support.hpp"
#include "support/threads.hpp"

#include <cstdlib>
#include <stdexcept>

namespace whorl::test {
namespace {

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs meanwhile.
struct workers_variable {
  explicit workers_variable(const char* value) { ::setenv("WHORL_WORKERS", value, 1); }
  ~workers_variable() { ::unsetenv("WHORL_WORKERS"); }
};
// NOLINTEND(concurrency-mt-unsafe)

std::size_t workers_with(const char* variable, runtime_options options = {}) {
  const workers_variable setting{variable};
  return runtime{std::move(options)}.stats().workers.size();
}

template <class Refusal = usage_error>
std::string complaint_about(runtime_options options) {
  try {
    const runtime rt{std::move(options)};
  } catch (const Refusal& refusal) {
    return refusal.what();
  }
  return {};
}

TEST_CASE("the number of workers comes from the option, else WHORL_WORKERS, else the machine") {
  CHECK(workers_with("nonsense", {.workers = 5}) == 5);
  CHECK(workers_with("3") == 3);
  CHECK(workers_with("") == detail::allowed_processors());
}

TEST_CASE("a bad WHORL_WORKERS is refused, with its value") {
  const std::string value =
      GENERATE("0", "-1", "two", "2x", " 2", "1.5", "1025", "99999999999999999999999");
  const workers_variable setting{value.c_str()};
  CHECK_THAT(complaint_about<std::invalid_argument>({}),
             mentions("WHORL_WORKERS is \"" + value + '"'));
}

TEST_CASE("an impossible option is refused by name") {
  CHECK_THAT(complaint_about({.workers = 1025}),
             mentions("workers is 1025, but the limit is 1024"));
  CHECK_THAT(complaint_about({.max_spares = std::size_t(-1)}), mentions("max_spares"));
  CHECK_THAT(complaint_about({.max_submissions = 0}), mentions("max_submissions"));
  CHECK_THAT(complaint_about({.when_full = rejection_handler{}}), mentions("when_full"));
  CHECK_THAT(complaint_about({.blocking = {.max_threads = 0}}), mentions("blocking.max_threads"));
  CHECK_THAT(complaint_about({.blocking = {.min_threads = 3, .max_threads = 2}}),
             mentions("blocking.min_threads"));
  CHECK_THAT(complaint_about({.blocking = {.keep_alive = -1s}}), mentions("blocking.keep_alive"));
}

TEST_CASE("a thread that cannot start is an error of the constructor") {
  const thread_famine famine;
  CHECK_THROWS_WITH(runtime{{.workers = 2}}, mentions("start a whorl-worker thread"));
  CHECK_THROWS_WITH(runtime{{.blocking = {.min_threads = 1}}}, mentions("whorl-blocking"));
}

}  // namespace
}  // namespace whorl::test
