#include "io/open_numbers.hpp"

#include <whorl/base/spin_lock.hpp>

#include <algorithm>
#include <array>
#include <new>
#include <vector>

namespace whorl::detail::open_numbers {
namespace {

constexpr std::size_t shard_count = 256;

/// Every 256th number. The kernel gives out numbers in order, so workers that open and close files
/// at the same time use different shards.
struct alignas(cache_line) shard {
  std::mutex mutex;
  /// It is never destroyed, since a static descriptor may be closed later than it would be.
  std::vector<std::uint64_t>* identities = nullptr;
};

constinit std::array<shard, shard_count> shards;

shard& shard_of(int fd) noexcept {
  return shards[static_cast<std::size_t>(fd) % shard_count];
}

std::size_t place_of(int fd) noexcept {
  return static_cast<std::size_t>(fd) / shard_count;
}

}  // namespace

void note(int fd, std::uint64_t identity) noexcept {
  auto& [mutex, identities] = shard_of(fd);
  const std::lock_guard lock{mutex};
  try {
    if (identities == nullptr) {
      identities = new std::vector<std::uint64_t>;
    }
    identities->resize(std::max(identities->size(), place_of(fd) + 1));
    (*identities)[place_of(fd)] = identity;
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): see the declaration.
  }
}

void forget(int fd, std::uint64_t identity) noexcept {
  if (const std::unique_lock lock = pin(fd, identity)) {
    (*shard_of(fd).identities)[place_of(fd)] = 0;
  }
}

std::unique_lock<std::mutex> pin(int fd, std::uint64_t identity) noexcept {
  auto& [mutex, identities] = shard_of(fd);
  std::unique_lock lock{mutex};
  if (identity == 0 || identities == nullptr || place_of(fd) >= identities->size() ||
      (*identities)[place_of(fd)] != identity) {
    lock.unlock();
  }
  return lock;
}

}  // namespace whorl::detail::open_numbers
