// Stops for the debugger, from inside a task, once all others are waiting.

#include <whorl/core/yield.hpp>
#include <whorl/runtime/run.hpp>
#include <whorl/scope/scope.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/time/sleep.hpp>
#include <whorl/time/timeout.hpp>

#include <csignal>

using namespace std::chrono_literals;

namespace shop {

whorl::task<> browse() {
  co_await whorl::sleep_for(1h);
}

whorl::task<> customer() {
  co_await browse();
}

whorl::task<> cashier(whorl::event* bell) {
  co_await whorl::with_timeout(1h, bell->wait());
}

whorl::task<> trip() {
  std::raise(SIGTRAP);
  co_return;
}

whorl::task<> porter(whorl::scope* staff) {
  staff->spawn(customer);
  const volatile auto not_inlined = &trip;
  co_await not_inlined();
  staff->cancel();
}

whorl::task<> open() {
  whorl::event bell;
  co_await whorl::with_scope([&bell](whorl::scope& staff) -> whorl::task<> {
    for (int i = 0; i < 1000; ++i) {
      staff.spawn(customer);
    }
    staff.spawn(cashier, &bell);
    // Long enough for every turn that was cut short to have been finished.
    for (int i = 0; i < 10; ++i) {
      co_await whorl::yield();
    }
    staff.spawn(porter, &staff);
  });
}

}  // namespace shop

int main() {
  whorl::run({.workers = 1}, shop::open);
}
