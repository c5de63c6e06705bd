#pragma once

#include <whorl/io/descriptor.hpp>

namespace whorl::io {

/// The two ends of a pipe. Closing the writer lets the reader come to its end.
struct pipe_ends {
  descriptor reader;  ///< Gives what the other end is given.
  descriptor writer;  ///< Throws `broken_pipe` once the reader is closed.
};

/// Makes a pipe. Throws `std::system_error`. Any thread may call it.
pipe_ends make_pipe();

}  // namespace whorl::io
