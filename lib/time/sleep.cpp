#include <whorl/time/sleep.hpp>

namespace whorl::detail {

std::string_view sleep_until_operation::describe() const noexcept {
  return "a sleep";
}

bool sleep_until_operation::begin() noexcept {
  if (deadline() <= clock::now()) {
    return true;
  }
  arm(deadline());
  return false;
}

bool sleep_for_operation::begin() noexcept {
  if (remaining() == clock::duration::zero()) {
    return true;
  }
  arm_after(remaining());
  return false;
}

bool sleep_until_operation::withdraw() noexcept {
  return try_disarm();
}

void sleep_until_operation::expire() noexcept {
  wake();
}

outcome<> sleep_until_operation::finish() {
  return {};
}

}  // namespace whorl::detail
