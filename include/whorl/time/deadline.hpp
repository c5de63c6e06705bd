#pragma once

#include <whorl/base/clock.hpp>

#include <optional>

namespace whorl {

/// The earliest deadline of the timeouts around the running task, as far out as the nearest
/// `shield`. Empty if there is none, and on a thread that runs no task.
[[nodiscard]] std::optional<clock::time_point> current_deadline() noexcept;

}  // namespace whorl
