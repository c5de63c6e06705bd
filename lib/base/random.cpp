#include <whorl/base/random.hpp>

#include <unistd.h>

#include <chrono>

namespace whorl::detail {
namespace {

constinit thread_local std::uint64_t random_state = 0;
constinit thread_local bool random_is_seeded = false;

}  // namespace

void seed_random(std::uint64_t seed) noexcept {
  random_state = seed;
  random_is_seeded = true;
}

// SplitMix64, for which every seed is a good one.
std::uint64_t random_bits() noexcept {
  if (!random_is_seeded) [[unlikely]] {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    seed_random(static_cast<std::uint64_t>(now) ^ (static_cast<std::uint64_t>(::gettid()) << 40U));
  }
  std::uint64_t bits = random_state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

}  // namespace whorl::detail
