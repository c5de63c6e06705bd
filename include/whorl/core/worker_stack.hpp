#pragma once

namespace whorl::detail {

/// Whether `address` is in a plain function that this worker is running, which must return before
/// the task can suspend.
bool is_on_worker_stack(const void* address) noexcept;

}  // namespace whorl::detail
