#pragma once

#include <whorl/sched/driver.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace whorl::detail {

/// A driver for each of `count` workers. Throws `std::system_error`.
std::vector<std::unique_ptr<driver>> make_drivers(std::size_t count);

}  // namespace whorl::detail
