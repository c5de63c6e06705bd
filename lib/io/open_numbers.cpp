#include "io/open_numbers.hpp"

#include <algorithm>
#include <new>
#include <utility>
#include <vector>

namespace whorl::detail::open_numbers {
namespace {

constinit std::mutex table_mutex;

/// By number. It is never destroyed, since a static descriptor may be closed later than it would
/// be.
constinit std::vector<std::uint64_t>* identities = nullptr;

bool is_noted(int fd, std::uint64_t identity) noexcept {
  return identities != nullptr && std::cmp_less(fd, identities->size()) &&
         (*identities)[fd] == identity;
}

}  // namespace

void note(int fd, std::uint64_t identity) noexcept {
  const std::lock_guard lock{table_mutex};
  try {
    if (identities == nullptr) {
      identities = new std::vector<std::uint64_t>;
    }
    identities->resize(std::max(identities->size(), static_cast<std::size_t>(fd) + 1));
    (*identities)[fd] = identity;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): see the declaration.
  }
}

void forget(int fd, std::uint64_t identity) noexcept {
  if (const std::unique_lock lock = pin(fd, identity)) {
    (*identities)[fd] = 0;
  }
}

std::unique_lock<std::mutex> pin(int fd, std::uint64_t identity) noexcept {
  std::unique_lock lock{table_mutex};
  if (identity == 0 || !is_noted(fd, identity)) {
    lock.unlock();
  }
  return lock;
}

}  // namespace whorl::detail::open_numbers
