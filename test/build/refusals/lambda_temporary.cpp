// Refused by g++ 12: pass it as it is or as whorl::moved(name)

#include <whorl/scope/scope.hpp>

#include <string>

whorl::task<> lambda_that_owns_a_string(std::string text) {
#ifdef MISTAKE
  co_await whorl::with_scope([text](whorl::scope&) -> whorl::task<> { co_return; });
#else
  auto body = [text](whorl::scope&) -> whorl::task<> { co_return; };
  co_await whorl::with_scope(body);
  co_await whorl::with_scope(whorl::moved(body));
  co_await whorl::with_scope([&](whorl::scope&) -> whorl::task<> { co_return; });
#endif
}
