#include "caches.hpp"

#include <whorl/base/spin_lock.hpp>

#include <algorithm>

namespace scaling {

caches::line& caches::line_at(std::uintptr_t address) {
  return lines_[address / whorl::detail::cache_line];
}

bool caches::read(std::size_t core, std::uintptr_t address) {
  line& wanted = line_at(address);
  const bool is_fetched = wanted.is_written && !wanted.holders[core];
  wanted.holders.set(core);
  return is_fetched;
}

bool caches::write(std::size_t core, std::uintptr_t address) {
  line& wanted = line_at(address);
  const bool was_shared = wanted.holders.reset(core).any();
  wanted.holders.reset().set(core);
  wanted.is_written = true;
  wanted.shared_writes += static_cast<std::uint64_t>(was_shared);
  return was_shared;
}

std::uint64_t caches::writes_to_hottest_line() const {
  std::uint64_t most = 0;
  for (const auto& [number, each] : lines_) {
    most = std::max(most, each.shared_writes);
  }
  return most;
}

void caches::forget_writes() {
  for (auto& [number, each] : lines_) {
    each.shared_writes = 0;
  }
}

}  // namespace scaling
