#pragma once

// The tasks behind a `for_each`. Each *hand* takes items from a source until there are none, and
// then retires. Hands are hired one at a time, while items wait and the limit allows, so that a
// generous limit costs nothing. The source's mutex guards the items and the counts together, which
// keeps this true: if an item waits, either the crew is at its limit or a hand is on its way.

#include <whorl/core/group.hpp>
#include <whorl/core/task.hpp>
#include <whorl/scope/spawn_group.hpp>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string_view>

namespace whorl::detail {

/// Awaiting it hires the first hand, and waits until all have ended.
class crew : public spawn_group<group> {
 public:
  // These three need the source's mutex.
  void hire_if_allowed() noexcept;
  void hand_arrived() noexcept { is_hiring_ = false; }
  void hand_retired() noexcept { --hands_; }

  outcome<> await_resume() noexcept;

  [[nodiscard]] std::string_view describe() const noexcept final { return "for_each"; }

 protected:
  explicit crew(std::size_t limit) noexcept : limit_{limit} {}
  ~crew() = default;

  virtual std::mutex& source_mutex() noexcept = 0;

  /// The life of one hand.
  virtual task<> work() = 0;

 private:
  bool begin() noexcept final;
  void member_failed(failure& why) noexcept final;
  void hire();

  std::size_t limit_;
  std::size_t hands_ = 0;
  bool is_hiring_ = false;
  std::atomic<bool> was_cut_short_{false};
};

}  // namespace whorl::detail
