#pragma once

namespace whorl::detail {

/// Whether the kernel offers `heavy_fence`. The first call takes milliseconds if the process has
/// several threads, so a runtime makes it before it starts any.
bool has_heavy_fence() noexcept;

/// Makes every thread of the process pass a full fence, so that on their side a compiler barrier is
/// enough. It takes microseconds. False if the kernel refused.
[[nodiscard]] bool heavy_fence() noexcept;

/// The same for one who has relied on `has_heavy_fence`, and cannot do without it now.
void heavy_fence_at_any_cost() noexcept;

}  // namespace whorl::detail
