#pragma once

#include <whorl/core/failure.hpp>

#include <memory>

namespace whorl::detail {

/// An error handler that cannot throw. It is shared with handles, which may outlive the runtime.
using error_sink = std::shared_ptr<const error_handler>;

/// What `handler` throws is printed to stderr, as are all errors if it is empty.
error_sink make_error_sink(error_handler handler);

}  // namespace whorl::detail
