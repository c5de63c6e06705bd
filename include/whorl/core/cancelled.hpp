#pragma once

namespace whorl {

/// Thrown by a wait in a task that is being cancelled. Let it pass, or rethrow it. It does not
/// derive from `std::exception`, so a handler for errors cannot swallow it.
class cancelled {};

}  // namespace whorl
