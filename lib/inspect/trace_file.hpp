#pragma once

#include "inspect/trace_buffer.hpp"

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace whorl::detail {

/// A file in the Trace Event Format. Its members throw `std::system_error`, naming the path.
class trace_file {
 public:
  explicit trace_file(std::filesystem::path path);

  /// Writes the whole trace, an event at a time, and closes the file.
  void write(const trace_buffer::contents& recorded);

  void put(std::string_view text);

 private:
  struct closer {
    void operator()(std::FILE* file) const noexcept { std::fclose(file); }
  };

  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, closer> file_;
};

}  // namespace whorl::detail
