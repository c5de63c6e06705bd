#include <whorl/scope/stop_token.hpp>

namespace whorl::detail {

std::stop_token stopping_enclosure::connect() noexcept {
  current_fiber().link();
  return source_.get_token();
}

// The owner is claimed until this returns, so the source outlives its callbacks.
bool stopping_enclosure::withdraw() noexcept {
  cancel();
  source_.request_stop();
  return false;
}

}  // namespace whorl::detail
