#include <whorl/sync/parcel.hpp>

#include <whorl/core/thread_context.hpp>

#include <cstdint>
#include <new>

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

failure explain(delivery refusal) noexcept {
  try {
    if (refusal == delivery::out_of_memory) {
      throw std::bad_alloc{};
    }
    return {std::errc::broken_pipe, "send on a closed channel"};
  } catch (const std::bad_alloc&) {
    return failure::current_exception();
  }
}

}  // namespace whorl::detail
