#include "io/make_drivers.hpp"

#include "io/descriptor_table.hpp"
#include "io/epoll_driver.hpp"
#include "io/uring_driver.hpp"

#include <fmt/format.h>
#include <sys/single_threaded.h>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace whorl {

std::string_view to_string(backend kind) noexcept {
  if (kind == backend::automatic) {
    return "automatic";
  }
  return kind == backend::io_uring ? "io_uring" : "epoll";
}

namespace detail {
namespace {

using driver_list = std::vector<std::unique_ptr<driver>>;

template <class Driver>
driver_list make_each(std::size_t count, const auto&... arguments) {
  driver_list drivers(count);
  std::ranges::generate(drivers, [&] { return std::make_unique<Driver>(arguments...); });
  return drivers;
}

backend_choice read_wishes(backend wanted) {
  if (wanted != backend::automatic) {
    return {wanted, "the runtime's options ask for it"};
  }
  const char* const setting = std::getenv("WHORL_BACKEND");  // NOLINT(concurrency-mt-unsafe)
  if (setting == nullptr || *setting == '\0') {
    return {backend::automatic, {}};
  }
  for (const backend named : {backend::io_uring, backend::epoll}) {
    if (to_string(named) == setting) {
      return {named, "WHORL_BACKEND asks for it"};
    }
  }
  throw std::invalid_argument{
      fmt::format("WHORL_BACKEND is \"{}\", and must be io_uring or epoll", setting)};
}

std::string_view remedy_for(const std::error_code& refusal) {
  if (refusal == std::errc::operation_not_permitted || refusal == std::errc::permission_denied) {
    return "allow it in the container's seccomp profile and in the sysctl kernel.io_uring_disabled";
  }
  if (refusal == std::errc::not_enough_memory) {
    return "raise the limit on locked memory (ulimit -l)";
  }
  if (refusal == std::errc::too_many_files_open) {
    return "raise the limit on open files (ulimit -n)";
  }
  return "run on Linux 5.15 or later, outside a sandbox that hides io_uring";
}

/// Settles `choice`, which may be `automatic` before.
driver_list make_chosen(std::size_t count, backend_choice& choice) {
  if (choice.kind != backend::epoll) {
    try {
      // Only making every ring tells: a limit on locked memory may refuse the last.
      driver_list rings = make_each<uring_driver>(count, limits_for_new_rings);
      if (choice.kind == backend::automatic) {
        choice = {backend::io_uring, "the system allows it"};
      }
      return rings;
    } catch (const std::system_error& refusal) {
      if (choice.kind == backend::io_uring) {
        throw std::system_error{
            refusal.code(),
            fmt::format("io_uring is refused, though {}; choose the epoll backend, or {}",
                        choice.reason, remedy_for(refusal.code()))};
      }
      choice = {backend::epoll, fmt::format("io_uring is refused ({})", refusal.what())};
    }
  }
  return make_each<epoll_driver>(count);
}

}  // namespace

driver_list make_drivers(std::size_t count, backend wanted, backend_choice* choice) {
  if (__libc_single_threaded != 0) {
    grow_descriptor_table();  // While that takes no wait.
  }
  backend_choice made = read_wishes(wanted);
  driver_list drivers = make_chosen(count, made);
  if (choice != nullptr) {
    *choice = std::move(made);
  }
  return drivers;
}

}  // namespace detail
}  // namespace whorl
