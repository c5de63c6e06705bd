#include <whorl/core/thread_context.hpp>

#include "core/slab_store.hpp"
#include "support/catch.hpp"

#include <cstdint>
#include <utility>

namespace whorl::detail {
namespace {

TEST_CASE("a block goes back to the arena that it came from, whoever returns it") {
  static constinit slab_store store;
  const auto take_as = [](std::uint32_t worker) {
    const worker_number own = std::exchange(context.number, worker_number{worker});
    slab_store::block* const taken = store.take(64, 1).first;
    context.number = own;
    return taken;
  };
  slab_store::block* const near = take_as(1);
  slab_store::block* const far = take_as(9);
  slab_store::block beyond{};
  near->next = far;
  far->next = &beyond;
  CHECK(store.give_back(near, 2) == &beyond);
  CHECK(take_as(9) == far);
  CHECK(take_as(1) == near);
}

}  // namespace
}  // namespace whorl::detail
