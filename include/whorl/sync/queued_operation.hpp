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

  bool begin() noexcept override { return begin_as(*this, this->queue().lock()); }

  // For a final class on a hot path to write `await_ready` and `await_resume` without virtual
  // calls.
  [[gnu::always_inline]] bool begin_as(auto& self, wait_lock& lock) noexcept {
    wait_lock::guard held{lock};
    if (self.try_complete(held)) [[likely]] {
      return true;
    }
    this->join(*this);
    held.make_way();
    return false;
  }
  [[gnu::always_inline]] void throw_if_cancelled() const {
    if (!this->took_effect()) [[unlikely]] {
      failure::cancellation().raise();
    }
  }

 private:
  friend struct detail::branch_access;

  bool withdraw() noexcept final { return this->leave(); }
};

}  // namespace whorl
