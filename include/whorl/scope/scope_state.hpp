#pragma once

#include <whorl/scope/enclosure.hpp>
#include <whorl/scope/spawn_group.hpp>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace whorl::detail {

/// The state behind a `scope`: an enclosure for the body, with spawned members beside it.
class scope_state final : public spawn_group<enclosure> {
 public:
  /// With a handler, the scope is a supervisor.
  explicit scope_state(error_handler on_child_error) noexcept;
  scope_state(const scope_state&) = delete;
  scope_state& operator=(const scope_state&) = delete;
  ~scope_state();

  struct possession {
    virtual ~possession() = default;
    possession* older = nullptr;
  };
  void adopt(possession& made) noexcept;

  /// Called on the body's fiber: before anything else, and again once its coroutine has been made.
  void note_body_fiber() noexcept;
  void note_body_frame(const void* frame) noexcept;

  /// Throws `usage_error` if `borrowed` ends with the body, or sooner.
  void refuse_short_lived(const volatile void* borrowed) const;

  /// Called by the body as it ends.
  void body_failed(failure why) noexcept;

  /// Once all have ended: what to throw, or null if the scope succeeded or absorbed its
  /// cancellation.
  failure* verdict() noexcept;

 private:
  void member_failed(failure& why) noexcept override;
  void member_ended(fiber& member) noexcept override;
  [[nodiscard]] bool ends_with_child() const noexcept override { return false; }

  error_handler on_child_error_;
  std::atomic<possession*> newest_possession_{nullptr};
  const fiber* body_ = nullptr;
  // Atomic, since a body that is no coroutine can spawn before they are set.
  std::atomic<std::uintptr_t> body_frame_{0};
  std::atomic<std::size_t> body_frame_size_{0};
  std::atomic<bool> was_cut_short_{false};
};

}  // namespace whorl::detail
