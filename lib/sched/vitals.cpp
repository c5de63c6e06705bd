#include "sched/vitals.hpp"

#include <whorl/base/unique_fd.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace whorl::detail {
namespace {

clock::duration read_cpu_clock(clockid_t which) noexcept {
  timespec time{};
  ::clock_gettime(which, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

/// The thread's `stat` begins "ID (NAME) STATE". False if it cannot be read.
bool is_runnable(pid_t thread) noexcept {
  std::array<char, 64> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/self/task/{}/stat", thread);
  const unique_fd file{::open(path.data(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 64> text{};
  const ssize_t length = std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0);
  const std::string_view stat{text.data(), static_cast<std::size_t>(length)};
  const std::size_t name_end = stat.rfind(')');
  return name_end != std::string_view::npos && stat.substr(name_end).starts_with(") R");
}

}  // namespace

void vitals::attach_this_thread() noexcept {
  thread_ = &context;
  thread_id_ = ::gettid();
  ::pthread_getcpuclockid(::pthread_self(), &cpu_clock_);
}

void vitals::examine(clock::time_point now) noexcept {
  const std::uint64_t heartbeat = heartbeat_.read();
  const bool is_silent = std::exchange(heartbeat_seen_, heartbeat) == heartbeat;
  const bool is_asleep = is_asleep_.load(std::memory_order_acquire);
  ticks_asleep_ = is_silent && is_asleep ? ticks_asleep_ + 1 : 0;
  ticks_stalled_ = is_silent && !is_asleep ? ticks_stalled_ + 1 : 0;
  // A long gap between ticks is a debugger's or a task dump's doing, and not the task's.
  const clock::duration gap =
      std::min<clock::duration>(now - time_seen_, std::chrono::milliseconds{50});
  time_stalled_ = ticks_stalled_ > 1 ? time_stalled_ + gap : clock::duration::zero();
  is_blocked_ = is_stalled() && judge_blocked(now);
  ticks_unblocked_ = is_blocked_ ? 0 : ticks_unblocked_ + 1;
  if (is_stalled()) {
    chores_overdue_.store(true, std::memory_order_relaxed);
    thread_->raise_attention();
  }
}

bool vitals::judge_blocked(clock::time_point now) noexcept {
  const clock::duration cpu_time = read_cpu_clock(cpu_clock_);
  const clock::duration used = cpu_time - std::exchange(cpu_time_seen_, cpu_time);
  const clock::duration passed = now - std::exchange(time_seen_, now);
  // The first tick of a stall only reads the clocks.
  if (ticks_stalled_ == 1 || used > passed / 4) {
    return false;
  }
  return (is_blocked_ && used == clock::duration::zero()) || !is_runnable(thread_id_);
}

}  // namespace whorl::detail
