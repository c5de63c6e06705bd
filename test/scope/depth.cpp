// Nothing recurses over the depth to which joins and scopes are nested.

#include <whorl/sync/event.hpp>

#include "support/support.hpp"

namespace whorl::test {
namespace {

enum class ending { finishing, throwing, shutting_down };

struct shaft {
  static constexpr int depth = 6'000;

  /// Notes how much of the native stack is in use as its level ends.
  class sounding {
   public:
    explicit sounding(shaft& in) noexcept : shaft_{&in} { ++in.live; }
    sounding(const sounding&) = delete;
    sounding& operator=(const sounding&) = delete;
    [[gnu::noinline]] ~sounding() {
      const std::uintptr_t used = detail::context.stack_base - detail::stack_pointer();
      shaft_->most_stack = std::max(shaft_->most_stack, used);
      --shaft_->live;
    }

   private:
    shaft* shaft_;
  };

  task<> descend(int level) {
    const sounding here{*this};
    if (level == depth) {
      co_await floor.wait();
      if (how == ending::throwing) {
        throw std::runtime_error{"from the bottom"};
      }
    } else if (level % 2 == 0) {
      co_await when_all(descend(level + 1), checkpoint());
    } else {
      co_await with_timeout(1h, descend(level + 1));
    }
  }

  ending how;
  std::atomic<int> live{0};
  event floor{};
  std::uintptr_t most_stack = 0;
};

TEST_CASE("joins and timeouts nested to any depth can finish, throw and be shut down") {
  shaft nest{GENERATE(ending::finishing, ending::throwing, ending::shutting_down)};
  handle<> top;
  {
    runtime rt{{.workers = 2}};
    top = rt.submit(&shaft::descend, &nest, 1);
    rt.block_on(yield_until(nest.live, shaft::depth));
    if (nest.how != ending::shutting_down) {
      nest.floor.set();
      rt.shutdown();
      REQUIRE(rt.await_termination(1h));
    }
  }
  CHECK(nest.live == 0);
  CHECK(nest.most_stack < 2 * detail::thread_context::nesting_allowance);
  if (nest.how == ending::finishing) {
    CHECK_NOTHROW(top.get());
  } else {
    CHECK_THROWS_WITH(top.get(), mentions(nest.how == ending::throwing ? "bottom" : "cancel"));
  }
}

}  // namespace
}  // namespace whorl::test
