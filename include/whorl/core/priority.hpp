#pragma once

#include <cstdint>

namespace whorl {

/// Which ready task a worker runs first. No priority shuts out another.
enum class priority : std::uint8_t { background, normal, high };

}  // namespace whorl
