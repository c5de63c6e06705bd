#include <whorl/core/worker_stack.hpp>

#include <whorl/core/thread_context.hpp>

#include <cstdint>

// AddressSanitizer may keep locals off the stack. These are null in a program without it.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::weak]] void* __asan_get_current_fake_stack();
extern "C" [[gnu::weak]] void* __asan_addr_is_in_fake_stack(void*, void*, void**, void**);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace whorl::detail {

bool is_on_worker_stack(const void* address) noexcept {
  if (context.hooks == nullptr) {
    return false;
  }
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  return (place >= stack_pointer() && place < context.stack_base) ||
         (__asan_get_current_fake_stack != nullptr &&
          __asan_addr_is_in_fake_stack(__asan_get_current_fake_stack(), const_cast<void*>(address),
                                       nullptr, nullptr) != nullptr);
}

}  // namespace whorl::detail
