#include <whorl/inspect/trace.hpp>

#include <whorl/base/contract.hpp>

#include "inspect/trace_buffer.hpp"
#include "inspect/trace_file.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <utility>

namespace whorl {

using detail::trace_buffer;

trace::trace(const std::filesystem::path& file, trace_options options) {
  if (options.max_bytes < trace_options::smallest_buffer) {
    detail::throw_usage_error(fmt::format("trace_options::max_bytes is {}, but the least is {}",
                                          options.max_bytes, trace_options::smallest_buffer));
  }
  // First, so that a second trace does not empty the file of the first.
  detail::expects(trace_buffer::open(options.max_bytes), "a trace is being recorded already");
  try {
    file_ = std::make_unique<detail::trace_file>(file);
  } catch (...) {
    trace_buffer::close();
    throw;
  }
}

trace::~trace() {
  try {
    stop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "whorl: %s\n", error.what());
  }
}

void trace::stop() {
  if (const std::unique_ptr<detail::trace_file> file = std::move(file_)) {
    file->write(trace_buffer::close());
  }
}

}  // namespace whorl
