#pragma once

#include <whorl/sched/request.hpp>

#include <optional>

namespace whorl::detail {

/// Makes the system call now, and gives what `request::result` should be, or nothing if the call
/// would have to wait. It raises no SIGPIPE, and blocks only on a `medium::file`.
std::optional<int> perform(io_call& call) noexcept;

}  // namespace whorl::detail
