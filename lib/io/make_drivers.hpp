#pragma once

#include <whorl/io/backend.hpp>
#include <whorl/sched/driver.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace whorl::detail {

/// A driver for each of `count` workers, all of one kind. Unless `choice` is null, it is told which
/// and why. Throws `std::system_error`, or `std::invalid_argument` for a bad `WHORL_BACKEND`.
std::vector<std::unique_ptr<driver>> make_drivers(std::size_t count,
                                                  backend wanted = backend::automatic,
                                                  backend_choice* choice = nullptr);

}  // namespace whorl::detail
