#pragma once

#include <whorl/core/group.hpp>
#include <whorl/scope/spawn_group.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string_view>

namespace whorl::detail {

/// The root of a runtime's task tree: all that was submitted. It holds one share itself, until it
/// is closed.
class root_group final : public spawn_group<group> {
 public:
  root_group(dispatcher& home, std::shared_ptr<const error_handler> on_error) noexcept;

  /// Lets the group end once its members have. Call it once.
  void close() noexcept { leave_from_anywhere(); }

  /// Blocks until the group has ended.
  void join();

  [[nodiscard]] std::string_view describe() const noexcept override { return "the runtime"; }

 private:
  void member_failed(failure& why) noexcept override { why.report_if_unread(on_error_); }
  void emptied() noexcept override;
  // Nobody awaits the root.
  bool begin() noexcept override { return false; }

  environment environment_;
  std::shared_ptr<const error_handler> on_error_;
  std::mutex mutex_;
  std::condition_variable ended_changed_;
  bool has_ended_ = false;
};

}  // namespace whorl::detail
