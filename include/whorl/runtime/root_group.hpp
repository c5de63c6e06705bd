#pragma once

#include <whorl/core/group.hpp>
#include <whorl/runtime/error_sink.hpp>
#include <whorl/scope/spawn_group.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <string_view>

namespace whorl::detail {

/// The root of a runtime's task tree: all that was submitted. It holds one share itself, until it
/// is closed.
class root_group final : public spawn_group<group> {
 public:
  root_group(dispatcher& home, error_sink on_error) noexcept;

  /// Lets the group end once its members have. Further calls do nothing.
  void close() noexcept;

  /// Blocks until the group has ended, or else for `limit`. True if it has ended.
  bool join_within(clock::duration limit);

  [[nodiscard]] bool has_ended() const noexcept { return has_ended_.load(); }

  [[nodiscard]] std::string_view describe() const noexcept override { return "the runtime"; }

 private:
  void member_failed(failure& why) noexcept override { why.report_if_unread(on_error_); }
  void emptied() noexcept override;
  // Nobody awaits the root.
  bool begin() noexcept override { return false; }

  environment environment_;
  error_sink on_error_;
  std::mutex mutex_;
  std::condition_variable ended_changed_;
  std::atomic<bool> is_closed_{false};
  std::atomic<bool> has_ended_{false};
};

}  // namespace whorl::detail
