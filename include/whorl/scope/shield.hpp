#pragma once

#include <whorl/core/fallible.hpp>
#include <whorl/scope/enclosure.hpp>

#include <utility>

namespace whorl {
namespace detail {

class shielded_enclosure final : public enclosure {
 public:
  shielded_enclosure() noexcept : enclosure{"shield"} { surroundings.limit = nullptr; }

 private:
  bool withdraw() noexcept override { return false; }
};

template <class T>
fallible<T> run_shielded(task<T> child) {
  shielded_enclosure region;
  co_return co_await region.run(std::move(child));
}

}  // namespace detail

/// Awaits `operand` out of reach of the task's cancellation and deadlines, which apply again
/// afterwards. Throws what `operand` throws. To bound the wait, put a timeout inside the shield.
template <awaitable Operand>
auto shield(Operand&& operand) {
  return detail::run_shielded(whorl::to_task(std::forward<Operand>(operand)));
}

task<> shield(...) = delete;  // Pass a call such as f(): not f, and not co_await f().

}  // namespace whorl
