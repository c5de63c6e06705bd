#include "support/support.hpp"

namespace whorl::test {
namespace {

TEST_CASE("a sleep that would wrap round to a moment is as good as endless") {
  // In 64 bits of nanoseconds, this is less than a millisecond.
  constexpr std::chrono::milliseconds centuries{18'446'744'073'710};
  CHECK(in_virtual_time(as_result(with_timeout(1h, sleep_for(centuries)))).error() ==
        std::errc::timed_out);
}

}  // namespace
}  // namespace whorl::test
