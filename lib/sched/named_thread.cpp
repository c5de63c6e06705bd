#include "sched/named_thread.hpp"

#include <fmt/format.h>
#include <pthread.h>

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

}  // namespace whorl::detail
