#include <whorl/time/retry.hpp>

#include <stdexcept>

namespace whorl::detail {

bool is_worth_retrying(all_but_logic_errors /*filter*/, failure& why) noexcept {
  if (why.code()) {
    return true;
  }
  try {
    why.raise();
  } catch (const std::logic_error&) {
    return false;
  } catch (...) {
    return true;
  }
}

}  // namespace whorl::detail
