#include <whorl/scope/crew.hpp>

#include <new>
#include <utility>

namespace whorl::detail {

bool crew::begin() noexcept {
  try {
    const std::lock_guard lock{source_mutex()};
    open(1);
    hire();
  } catch (...) {
    failure why = failure::current_exception();
    member_failed(why);
  }
  give_up_inline(1, nullptr);
  return false;
}

void crew::hire() {
  // It is refused before the crew has begun and after it has ended; the item then stays where it
  // is.
  if (try_spawn([this] { return work(); })) {
    ++hands_;
    is_hiring_ = true;
  }
}

void crew::hire_if_allowed() noexcept {
  if (!is_hiring_ && hands_ < limit_) {
    try {
      hire();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the others get to the item.
    }
  }
}

void crew::member_failed(failure& why) noexcept {
  was_cut_short_.store(true, std::memory_order_relaxed);  // Published by `leave`.
  fail(std::move(why));
  cancel();
}

outcome<> crew::await_resume() noexcept {
  if (!took_effect() || was_cut_short_.load(std::memory_order_relaxed)) {
    return std::move(first_failure());
  }
  return {};
}

}  // namespace whorl::detail
