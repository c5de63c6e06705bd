#include <string>

#include "../workloads.hpp"

namespace rows {
namespace {

namespace fs = whorl::fs;

constexpr std::size_t page_bytes = 4096;

task<uint64_t> read_at(uint64_t size) {
  const fs::file file = co_await fs::file::open("small/1");
  std::vector<std::byte> room(page_bytes);
  co_return co_await repeat(
      size, [&] { return file.read_at(0, room); },
      [&](std::size_t count) { return std::to_integer<uint64_t>(room[count - 1]); });
}

task<uint64_t> write_at(uint64_t size) {
  const fs::file file = co_await fs::file::open("written", fs::open_mode::read_write);
  const std::vector<std::byte> page(page_bytes);
  uint64_t count = 0;
  for (; count < size; ++count) {
    co_await file.write_at(count % 100 * page_bytes, page);
  }
  const fs::file_info written = co_await file.stat();
  co_return written.size == 100 * page_bytes ? count : 0;
}

task<uint64_t> write_file(uint64_t size) {
  for (uint64_t count = 1; count <= size; ++count) {
    co_await fs::write_file("replaced", std::to_string(count));
  }
  co_return std::stoull(co_await fs::read_file("replaced"));
}

task<uint64_t> stat(uint64_t size) {
  return repeat(
      size, [] { return fs::stat("small/1"); },
      [](const fs::file_info& found) { return found.size / page_bytes; });
}

task<uint64_t> list(uint64_t size) {
  return repeat(
      size / 1000, [] { return fs::list_directory("small"); },
      [](const auto& entries) { return entries.size(); });
}

task<uint64_t> names(uint64_t size) {
  uint64_t count = 0;
  for (; count < size; ++count) {
    co_await fs::create_directory("made");
    co_await fs::rename("made", "moved");
    co_await fs::remove("moved");
  }
  co_return count;
}

const bench::table file_rows{
    {"read_at", timed<read_at>}, {"write_at", timed<write_at>}, {"write_file", timed<write_file>},
    {"stat", timed<stat>},       {"list", timed<list>},         {"names", timed<names>},
};

}  // namespace
}  // namespace rows
