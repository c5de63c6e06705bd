#include <whorl/whorl.hpp>

#include "support/catch.hpp"

namespace whorl::test {
namespace {

template <class... Locals>
constexpr bool fit_a_frame = ((alignof(Locals) <= detail::pooled_frame::alignment) && ...);

// Compilers misplace a coroutine's local that needs more.
TEST_CASE("nothing that a task keeps in its frame is over-aligned") {
  STATIC_REQUIRE(fit_a_frame<mutex, shared_mutex, semaphore, event, latch, barrier, wait_group,
                             condition_variable, rate_limiter, once<int>, channel<int>, interval>);
  STATIC_REQUIRE(fit_a_frame<scope, runtime, net::tcp_stream, net::udp_socket, fs::file>);
  STATIC_REQUIRE(fit_a_frame<detail::fiber, detail::group, detail::transfer, detail::selection,
                             detail::timer, queue_entry>);
}

}  // namespace
}  // namespace whorl::test
