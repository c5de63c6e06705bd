#include "faults/sweep.hpp"

#include <fcntl.h>

#include <csignal>

namespace whorl::test {
namespace {

/// The complaint about a scenario that does `mistake` when it finds no memory.
std::string complaint_about_mistake(void (*mistake)()) {
  const scenario careless{[mistake](runtime& /*rt*/) {
    if (const std::unique_ptr<int> block{new (std::nothrow) int}; !block) {
      mistake();
    }
  }};
  return complaint_about(careless, no_memory, 1);
}

TEST_CASE("a trial finds each kind of mistake that is planted in it") {
  CHECK(complaint_about_mistake([] { throw std::bad_alloc{}; }).empty());
  CHECK_THAT(complaint_about_mistake([] { std::ignore = std::make_unique<int>().release(); }),
             mentions("no memory is left"));
  CHECK_THAT(complaint_about_mistake([] { ::open("/dev/null", O_RDONLY); }),
             mentions("no descriptor is left"));
  CHECK_THAT(complaint_about_mistake([] { ::close(::open("/dev/null", O_RDONLY)); }),
             mentions("close-on-exec"));
  CHECK_THAT(complaint_about_mistake([] { throw std::system_error{EIO, std::generic_category()}; }),
             mentions("no error names the fault"));
  CHECK_THAT(complaint_about_mistake([] { std::abort(); }), mentions("Aborted"));
  CHECK_THAT(complaint_about_mistake([] { ::raise(SIGALRM); }), mentions("it hangs"));
}

}  // namespace
}  // namespace whorl::test
