#include "sched/threads.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <system_error>
#include <utility>

namespace whorl::detail {

std::thread start_thread(const char* name, std::function<void()> body) {
  try {
    return std::thread{[name, body = std::move(body)] {
      ::pthread_setname_np(::pthread_self(), name);
      body();
    }};
  } catch (const std::system_error& refusal) {
    throw std::system_error{refusal.code(), fmt::format("start a {} thread", name)};
  }
}

void prefer_short_slices(bool is_preferred) noexcept {
  // The first version of the kernel's `sched_attr`, which glibc declares only from 2.41.
  struct {
    std::uint32_t size;
    std::uint32_t policy;
    std::uint64_t flags;
    std::int32_t nice;
    std::uint32_t priority;
    std::uint64_t slice;
    std::uint64_t deadline;
    std::uint64_t period;
  } attributes{};
  constexpr std::uint64_t shortest_nanoseconds = 100'000;
  if (::syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) == 0 &&
      attributes.policy == SCHED_OTHER) {
    attributes.slice = is_preferred ? shortest_nanoseconds : 0;
    ::syscall(SYS_sched_setattr, 0, &attributes, 0);
  }
}

}  // namespace whorl::detail
