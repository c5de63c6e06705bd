#include "support/streams.hpp"

#include <whorl/fs/file.hpp>
#include <whorl/fs/paths.hpp>
#include <whorl/fs/whole_file.hpp>
#include <whorl/io/copy.hpp>

#include "support/interruption.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace whorl::test {
namespace {

using fs::file;
using fs::open_mode;

static_assert(io::stream<file>);

constexpr std::uint64_t past_4_gib = (std::uint64_t{1} << 32U) + 12'345;

/// Has the next read of a file wait for the disk, where there is one.
void evict(const std::filesystem::path& path) {
  const unique_fd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  ::fsync(fd.get());
  ::posix_fadvise(fd.get(), 0, 0, POSIX_FADV_DONTNEED);
}

TEST_CASE("each mode of opening does what it says") {
  const scratch_folder folder;
  const auto path = folder / "file";
  runtime rt;
  const auto write_with = [&](open_mode mode, std::string_view text) {
    rt.block_on(rt.block_on(file::open(path, mode)).write_all(text));
    return contents_of(path);
  };
  CHECK(message_thrown_by([&] { write_with(open_mode::read, "x"); }) ==
        "open " + path.string() + ": No such file or directory");
  CHECK(write_with(open_mode::create_new, "first") == "first");
  CHECK(code_thrown_by([&] { write_with(open_mode::create_new, "x"); }) == std::errc::file_exists);
  CHECK(write_with(open_mode::append, "!") == "first!");
  CHECK(write_with(open_mode::read_write, "F") == "First!");
  CHECK(write_with(open_mode::write, "new") == "new");
  CHECK(message_thrown_by([&] { write_with(open_mode::read, "x"); }) ==
        "write " + path.string() + ": Bad file descriptor");

  file log = rt.block_on(file::open(path, open_mode::append));
  CHECK((::fcntl(log.native_handle(), F_GETFD) & FD_CLOEXEC) != 0);
  CHECK_THROWS_AS(log.write_at(0, "x"), usage_error);
  log.close();
  CHECK_THROWS_AS(log.sync(), usage_error);
  CHECK(rt.block_on(as_result(file::open(folder.path()))).error() == std::errc::is_a_directory);
  CHECK(rt.block_on(as_result(file::open(path.string() + std::string{"\0x", 2}))).error() ==
        std::errc::invalid_argument);
}

TEST_CASE("a file reads the same from the disk as from the cache") {
  const scratch_folder folder;
  const auto path = folder / "file";
  const std::string text = patterned(GENERATE(0, 5000, 3'000'000));
  put_contents(path, text);
  runtime rt;
  for (const bool is_cold : {false, true}) {
    const auto prepared = [&] { return is_cold ? (evict(path), path) : path; };
    CHECK((rt.block_on(fs::read_file(prepared())) == text));

    file in_turn = rt.block_on(file::open(prepared()));
    CHECK((rt.block_on(read_to_end(in_turn)) == text));

    std::string room(text.size() + 10, '\0');
    room.resize(rt.block_on(rt.block_on(file::open(prepared())).read_at(0, room_in(room))));
    CHECK((room == text));
  }
}

TEST_CASE("offsets past 4 GiB are not cut short") {
  const scratch_folder folder;
  runtime rt;
  const file sparse = rt.block_on(file::open(folder / "sparse", open_mode::create_new));
  rt.block_on(sparse.write_at(past_4_gib, "far away"));
  rt.block_on(sparse.sync());
  CHECK(rt.block_on(sparse.stat()).size == past_4_gib + 8);
  rt.block_on(sparse.truncate(past_4_gib + 3));

  std::string room(10, 'x');
  CHECK(rt.block_on(sparse.read_at(past_4_gib - 2, room_in(room))) == 5);
  CHECK(room == std::string{"\0\0farxxxxx", 10});
  CHECK(rt.block_on(as_result(sparse.read_at(~std::uint64_t{0}, room_in(room)))).error() ==
        std::errc::invalid_argument);
}

TEST_CASE("buffers past 4 GiB are not cut short") {
  void* const zeros =
      ::mmap(nullptr, past_4_gib, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(zeros != MAP_FAILED);
  runtime rt;
  const std::span huge{static_cast<std::byte*>(zeros), past_4_gib};

  // Cut to 32 bits, this length would be written long before the timeout.
  const scratch_folder folder;
  file sink = rt.block_on(file::open(folder / "file", open_mode::create_new));
  CHECK_FALSE(rt.block_on(as_result(with_timeout(10ms, sink.write_all(huge)))));
  const std::size_t written = sink.take_interrupted_write();
  CHECK(rt.block_on(sink.stat()).size == written);

  constexpr std::size_t length = 65'536;
  rt.block_on(sink.truncate(length));
  REQUIRE(::mprotect(zeros, length, PROT_READ | PROT_WRITE) == 0);
  CHECK(rt.block_on(sink.read_at(0, huge)) == length);
  ::munmap(zeros, past_4_gib);
}

TEST_CASE("tasks that append to one file are never interleaved") {
  const scratch_folder folder;
  runtime rt{each_worker_count()};
  const file log = rt.block_on(file::open(folder / "log", open_mode::append));
  rt.block_on(when_all(26, [&](std::size_t index) -> task<> {
    const std::string record(10'000, static_cast<char>('a' + index));
    co_await log.write_all(record);
  }));
  std::string all = contents_of(folder / "log");
  CHECK(all.size() == 260'000);
  CHECK(std::unique(all.begin(), all.end()) - all.begin() == 26);
}

TEST_CASE("a write to a file that keeps timing out loses and repeats nothing") {
  const scratch_folder folder;
  const std::string text = patterned(20'000'000);
  runtime rt;
  file sink = rt.block_on(file::open(folder / "file", open_mode::write));
  CHECK(rt.block_on(write_despite_timeouts(sink, text)) > 0);
  CHECK((contents_of(folder / "file") == text));
}

TEST_CASE("cancelled file operations leave no descriptor and no temporary file") {
  const scratch_folder folder;
  put_contents(folder / "source", "text");
  const auto before = count_own("fd");
  run(each_worker_count(), seeded_rounds(10, [&](std::minstd_rand& random) -> task<> {
        const auto use_files = [&]() -> task<> {
          file source = co_await file::open(folder / "source", open_mode::read_write);
          co_await read_to_end(source);
          co_await fs::copy_file(folder / "source", folder / "source");
        };
        co_await survives_interruption(random(), use_files());
      }));
  CHECK(count_own("fd") == before);
  CHECK(run(fs::list_directory(folder.path())).size() == 1);
  CHECK(contents_of(folder / "source") == "text");
}

TEST_CASE("a thousand tasks on cold files take few threads") {
  const scratch_folder folder;
  runtime rt{{.workers = 1}};
  const auto before = count_own("task");
  rt.block_on(when_all(1000, [&](std::size_t index) -> task<> {
    co_await file::open(folder / std::to_string(index), open_mode::create_new);
  }));
  CHECK(count_own("task") - before <= 2 * std::max(6U, std::thread::hardware_concurrency()));
}

TEST_CASE("names can be made, listed, described, moved and removed") {
  using std::filesystem::file_type;
  const scratch_folder folder;
  runtime rt;
  rt.block_on(fs::create_directories(folder / "b/deep"));
  rt.block_on(fs::create_directories(folder / "b/deep"));
  CHECK(rt.block_on(as_result(fs::create_directory(folder / "b"))).error() ==
        std::errc::file_exists);
  put_contents(folder / "old", "12345");
  rt.block_on(fs::rename(folder / "old", folder / "a"));
  std::filesystem::create_symlink("a", folder / "c");
  CHECK_FALSE(rt.block_on(fs::exists(folder / "old")));

  const auto entries = rt.block_on(fs::list_directory(folder.path()));
  REQUIRE(entries.size() == 3);
  CHECK((entries[0].name == "a" && entries[0].type == file_type::regular));
  CHECK((entries[1].name == "b" && entries[1].type == file_type::directory));
  CHECK((entries[2].name == "c" && entries[2].type == file_type::symlink));

  const fs::file_info info = rt.block_on(fs::stat(folder / "c"));
  CHECK((info.type == file_type::regular && info.size == 5));
  CHECK(std::chrono::abs(std::chrono::system_clock::now() - info.modified) < 5min);

  CHECK(message_thrown_by([&] { rt.block_on(fs::remove(folder / "b")); }) ==
        "remove " + (folder / "b").string() + ": Directory not empty");
  CHECK(rt.block_on(fs::remove_all(folder / "b")) == 2);
  rt.block_on(fs::remove(folder / "c"));
  CHECK(rt.block_on(fs::exists(folder / "a")));
  CHECK_FALSE(rt.block_on(fs::exists(folder / "a" / "below a file")));
  CHECK(message_thrown_by([&] {
          rt.block_on(fs::rename(folder / "c", folder / "d"));
        }).starts_with("rename " + (folder / "c").string() + " to "));
  CHECK(rt.block_on(as_result(fs::list_directory(folder / "a"))).error() ==
        std::errc::not_a_directory);
}

TEST_CASE("stat follows each change, and also describes what has no disk behind it") {
  const scratch_folder folder;
  runtime rt;
  const file growing = rt.block_on(file::open(folder / "file", open_mode::create_new));
  for (const std::uint64_t size : {1, 2, 3}) {
    REQUIRE(::ftruncate(growing.native_handle(), static_cast<off_t>(size)) == 0);
    CHECK(rt.block_on(fs::stat(folder / "file")).size == size);
    CHECK(rt.block_on(growing.stat()).size == size);
  }
  std::filesystem::create_symlink("loop", folder / "loop");
  CHECK(rt.block_on(as_result(fs::exists(folder / "loop"))).error() ==
        std::errc::too_many_symbolic_link_levels);
  CHECK_FALSE(rt.block_on(fs::exists("")));

  CHECK(rt.block_on(fs::stat("/proc/self")).type == std::filesystem::file_type::directory);
  const file status = rt.block_on(file::open("/proc/self/status"));
  CHECK(rt.block_on(status.stat()).type == std::filesystem::file_type::regular);
}

TEST_CASE("stat tells a named pipe from a device, and opens neither") {
  const scratch_folder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), S_IRWXU) == 0);
  CHECK(run(fs::stat(folder / "pipe")).type == std::filesystem::file_type::fifo);
  CHECK(run(fs::stat("/dev/null")).type == std::filesystem::file_type::character);
}

TEST_CASE("a path with a NUL in it is refused, and not taken for the part before") {
  const scratch_folder folder;
  const std::filesystem::path real = folder / "real";
  const std::filesystem::path odd = real.native() + '\0' + "more";
  runtime rt;
  rt.block_on(fs::write_file(real, "kept"));
  const auto is_refused = [&](auto operation) {
    return code_thrown_by([&] { rt.block_on(std::move(operation)); }) ==
           std::errc::invalid_argument;
  };
  CHECK(is_refused(fs::stat(odd)));
  CHECK(is_refused(fs::remove(odd)));
  CHECK(is_refused(fs::write_file(odd, "lost")));
  CHECK(is_refused(fs::rename(odd, folder / "other")));
  CHECK(is_refused(fs::copy_file(odd, folder / "other")));
  CHECK(contents_of(real) == "kept");
}

}  // namespace
}  // namespace whorl::test
