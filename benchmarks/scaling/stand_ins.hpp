#pragma once

#include <whorl/sched/driver.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace scaling {

/// Drivers that do no I/O, and sleep on the modelled machine.
std::vector<std::unique_ptr<whorl::detail::driver>> make_drivers(std::size_t count);

}  // namespace scaling
