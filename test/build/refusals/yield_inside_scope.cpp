// Refused: neither can a scope's body

#include <whorl/core/async_generator.hpp>
#include <whorl/scope/scope.hpp>

whorl::async_generator<int> numbers() {
  co_yield co_await whorl::with_scope([](whorl::scope& /*children*/) -> whorl::task<int> {
#ifdef MISTAKE
    co_yield 1;
#endif
    co_return 2;
  });
}
