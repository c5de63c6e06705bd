#pragma once

// A process's id is ours until it is reaped, and may be a stranger's afterwards. So signalling and
// reaping share a lock, and waiting only looks, without reaping.

#include <whorl/base/clock.hpp>
#include <whorl/base/unique_fd.hpp>
#include <whorl/io/child_process.hpp>

#include <memory>
#include <mutex>
#include <string>
#include <system_error>

namespace whorl::detail {

class running_process {
 public:
  using pointer = std::shared_ptr<running_process>;

  running_process(std::string program, clock::duration grace, bool leads_group) noexcept
      : program_{std::move(program)}, grace_{grace}, leads_group_{leads_group} {}

  /// Takes charge of the process, once it has been started.
  void adopt(pid_t id) noexcept;

  static fallible<io::exit_status> wait(pointer process);
  static fallible<io::exit_status> terminate(pointer process);

  std::error_code signal(int number) noexcept;

  /// Blocks for as long as the kernel takes to end it.
  void kill_and_reap() noexcept;

  [[nodiscard]] pid_t id() const noexcept { return id_; }
  [[nodiscard]] const std::string& program() const noexcept { return program_; }

 private:
  [[nodiscard]] bool has_ended() noexcept;
  fallible<> until_ended();
  void reap() noexcept;
  outcome<io::exit_status> reap_and_report();

  std::string program_;
  clock::duration grace_;
  bool leads_group_;
  pid_t id_ = 0;
  /// Readable once the process has ended. Empty where a sandbox refuses `pidfd_open`.
  unique_fd handle_;

  std::mutex lock_;
  bool is_reaped_ = false;
  io::exit_status status_;
};

}  // namespace whorl::detail
