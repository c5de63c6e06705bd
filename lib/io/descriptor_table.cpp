#include "io/descriptor_table.hpp"

#include <whorl/base/unique_fd.hpp>

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include <algorithm>

namespace whorl::detail {

void grow_descriptor_table() noexcept {
  constexpr rlim_t wanted = 16'384;
  rlimit allowed{};
  const unique_fd any{::eventfd(0, EFD_CLOEXEC)};
  if (::getrlimit(RLIMIT_NOFILE, &allowed) == 0) {
    const int last = static_cast<int>(std::min(allowed.rlim_cur, wanted)) - 1;
    const unique_fd far{::fcntl(any.get(), F_DUPFD_CLOEXEC, last)};  // The table never shrinks.
  }
}

}  // namespace whorl::detail
