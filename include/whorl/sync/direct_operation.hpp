#pragma once

#include <whorl/sync/queued_operation.hpp>

namespace whorl::detail {

/// A `queued_operation` whose await makes no virtual call, so that it can be inlined whole. `Self`
/// is final, and befriends this; if it overrides `try_complete`, also `queued_operation`.
template <class Self, class T = void>
class direct_operation : public queued_operation<T> {
 public:
  [[gnu::always_inline]] bool await_ready() noexcept {
    return this->enter() && this->begin_as(self(), this->queue().lock());
  }

  [[gnu::always_inline]] T await_resume() {
    this->throw_if_cancelled();
    return self().finish().take();
  }

 protected:
  ~direct_operation() = default;

  bool try_complete(wait_lock::guard& /*held*/) noexcept override {
    if (!this->queue().empty() || !self().is_ready()) {
      return false;
    }
    self().complete();
    return true;
  }

 private:
  friend Self;
  friend queued_operation<T>;

  explicit direct_operation(wait_queue& queue) noexcept : queued_operation<T>{queue} {}
  direct_operation(direct_operation&&) noexcept = default;

  Self& self() noexcept { return static_cast<Self&>(*this); }
};

}  // namespace whorl::detail
