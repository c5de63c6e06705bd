#pragma once

#include <cstdint>

namespace whorl::stress {

/// Makes a runtime, runs the program of `seed` on it from several threads, ends it, and checks that
/// the books balance. Aborts if they do not.
void run_program(std::uint64_t seed);

}  // namespace whorl::stress
