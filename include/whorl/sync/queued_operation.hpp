#pragma once

#include <whorl/core/operation.hpp>
#include <whorl/sync/wait_queue.hpp>

#include <concepts>
#include <string_view>

namespace whorl {
namespace detail {
struct branch_access;
}

/// An operation that waits in a `wait_queue`. Override `is_ready` and `complete`, which run under
/// the queue's lock, and `finish`, which gives the result in the task. Order, cancellation,
/// `sync_wait` and `select` are taken care of.
template <class T = void, std::derived_from<queue_entry> Entry = queue_entry>
class queued_operation : public operation<T>, public Entry {
 public:
  /// Hide this with false in an operation that `select` must refuse.
  static constexpr bool is_selectable = true;

  [[nodiscard]] std::string_view describe() const noexcept final { return this->queue().name(); }

 protected:
  using Entry::Entry;
  queued_operation(queued_operation&&) noexcept = default;
  ~queued_operation() = default;

  /// `begin()`, for a final class that wants its `try_complete` inlined.
  template <std::predicate<wait_lock::guard&> Try>
  [[gnu::always_inline]] bool begin_with(wait_lock& lock, Try try_now) noexcept {
    wait_lock::guard held{lock};
    if (try_now(held)) [[likely]] {
      return true;
    }
    this->join(*this);
    return false;
  }

  bool begin() noexcept override {
    return begin_with(this->queue().lock(),
                      [this](wait_lock::guard& held) { return this->try_complete(held); });
  }

 private:
  friend struct detail::branch_access;

  bool withdraw() noexcept final { return this->leave(); }
};

}  // namespace whorl
