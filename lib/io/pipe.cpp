#include <whorl/io/pipe.hpp>

#include "io/raw_pipe.hpp"
#include "io/system_failure.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace whorl {

detail::raw_pipe::raw_pipe(std::string_view purpose, int flags) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC | flags) < 0) {
    failure_of(last_error(), "make", purpose).raise();
  }
  reader = unique_fd{ends[0]};
  writer = unique_fd{ends[1]};
}

io::pipe_ends io::make_pipe() {
  detail::raw_pipe made{"a pipe"};
  return {descriptor::adopt(std::move(made.reader), "a pipe"),
          descriptor::adopt(std::move(made.writer), "a pipe")};
}

}  // namespace whorl
