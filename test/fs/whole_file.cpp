#include "support/streams.hpp"

#include <whorl/fs/file.hpp>
#include <whorl/fs/paths.hpp>
#include <whorl/fs/whole_file.hpp>
#include <whorl/io/errc.hpp>

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>

namespace whorl::test {
namespace {

using std::filesystem::perms;

perms permissions_of(const std::filesystem::path& path) {
  return std::filesystem::status(path).permissions();
}

TEST_CASE("read_file reads files that state no size, up to its limit") {
  CHECK(run(fs::read_file("/proc/self/cmdline")) == contents_of("/proc/self/cmdline"));
  CHECK(run(fs::read_file("/dev/null")).empty());
  CHECK(run(as_result(fs::read_file("/dev/zero", 100'000))).error() == io::errc::too_long);

  const scratch_folder folder;
  put_contents(folder / "five", "12345");
  CHECK(run(fs::read_file(folder / "five", 5)) == "12345");
  CHECK(run(as_result(fs::read_file(folder / "five", 4))).error() == io::errc::too_long);
  std::filesystem::resize_file(folder / "five", std::uintmax_t{1} << 40U);
  CHECK(run(as_result(fs::read_file(folder / "five", 4))).error() == io::errc::too_long);
}

TEST_CASE("read_file waits for the writer of a named pipe, and can be cancelled") {
  const scratch_folder folder;
  const auto pipe = folder / "pipe";
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  CHECK(run(as_result(with_timeout(5ms, fs::read_file(pipe)))).error() == std::errc::timed_out);

  const std::string text = patterned(300'000);
  const auto write_once_it_is_read = [&]() -> task<> {
    for (result<> wrote{std::error_code{}}; !wrote;) {
      co_await sleep_for(2ms);
      wrote = co_await as_result(fs::write_file(pipe, text));
    }
  };
  CHECK((std::get<0>(run(when_all(fs::read_file(pipe), write_once_it_is_read()))) == text));
}

TEST_CASE("readers never see a file that write_file has half written") {
  const scratch_folder folder;
  const auto path = folder / "file";
  const std::array versions{std::string(200'000, 'a'), std::string(100'000, 'b')};
  put_contents(path, versions[0]);
  std::atomic<bool> is_done{false};
  const auto write = [&]() -> task<> {
    for (std::size_t i = 0; i < 10; ++i) {
      co_await fs::write_file(path, versions[i % 2]);
    }
    is_done = true;
  };
  const auto count_torn = [&]() -> task<int> {
    int torn = 0;
    while (!is_done) {
      const std::string seen = co_await fs::read_file(path);
      torn += static_cast<int>(seen != versions[0] && seen != versions[1]);
    }
    co_return torn;
  };
  CHECK(std::get<1>(run(when_all(write(), count_torn()))) == 0);
  CHECK((contents_of(path) == versions[1]));
}

TEST_CASE("write_file keeps the mode of a file, and the links to it") {
  const scratch_folder folder;
  std::filesystem::create_directory(folder / "sub");
  std::filesystem::create_symlink("sub/middle", folder / "link");
  std::filesystem::create_symlink("../target", folder / "sub/middle");
  put_contents(folder / "ordinary", "");

  run(fs::write_file(folder / "link", "through a dangling link"));
  CHECK(contents_of(folder / "target") == "through a dangling link");
  CHECK(permissions_of(folder / "target") == permissions_of(folder / "ordinary"));

  std::filesystem::permissions(folder / "target", perms{0761});
  run(fs::write_file(folder / "link", ""));
  CHECK(std::filesystem::file_size(folder / "target") == 0);
  CHECK(permissions_of(folder / "target") == perms{0761});
  CHECK(is_symlink(folder / "link"));

  std::filesystem::create_symlink("loop", folder / "loop");
  CHECK(run(as_result(fs::write_file(folder / "loop", "x"))).error() ==
        std::errc::too_many_symbolic_link_levels);
  CHECK(run(as_result(fs::write_file(folder / "sub", "x"))).error() == std::errc::is_a_directory);
  run(fs::write_file(folder / std::string(255, 'n'), "the longest name"));
}

/// Makes writes past a size fail, as they do on a full disk.
class file_size_limit {
 public:
  explicit file_size_limit(rlim_t size) : handler_{std::signal(SIGXFSZ, SIG_IGN)} {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit lower{size, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &lower);
  }
  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;
  ~file_size_limit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

TEST_CASE("a full disk is an error that leaves the old file whole") {
  const scratch_folder folder;
  const std::string large(100'000, 'x');
  put_contents(folder / "old", "precious");
  put_contents(folder / "large", large);
  runtime rt;
  fs::file partial = rt.block_on(fs::file::open(folder / "partial", fs::open_mode::write));
  // Nothing is checked under the limit, since the report may be going to a file.
  const auto [wrote, copied, streamed] = [&] {
    const file_size_limit limit{5000};
    return rt.block_on(when_all(as_result(fs::write_file(folder / "old", large)),
                                as_result(fs::copy_file(folder / "large", folder / "old")),
                                as_result(partial.write_all(large))));
  }();
  CHECK(wrote.error() == std::errc::file_too_large);
  CHECK(copied.error() == std::errc::file_too_large);
  CHECK(streamed.error() == std::errc::file_too_large);
  CHECK(partial.take_interrupted_write() == 5000);
  CHECK(contents_of(folder / "old") == "precious");
  CHECK(rt.block_on(fs::list_directory(folder.path())).size() == 3);

  const fs::file full = rt.block_on(fs::file::open("/dev/full", fs::open_mode::write));
  CHECK(message_thrown_by([&] { rt.block_on(full.write_all("x")); }) ==
        "write /dev/full: No space left on device");
}

TEST_CASE("copy_file copies the bytes and the mode, and leaves holes as holes") {
  const scratch_folder folder;
  const std::string text = patterned(GENERATE(0, 2'500'000));
  put_contents(folder / "from", text);
  std::filesystem::permissions(folder / "from", perms{0700});
  runtime rt;
  CHECK(rt.block_on(fs::copy_file(folder / "from", folder / "to")) == text.size());
  CHECK((contents_of(folder / "to") == text));
  CHECK(permissions_of(folder / "to") == perms{0700});

  constexpr std::uint64_t far = std::uint64_t{5} << 30U;
  const auto source = rt.block_on(fs::file::open(folder / "from", fs::open_mode::read_write));
  rt.block_on(source.write_at(far, "far"));
  rt.block_on(source.truncate(2 * far));
  CHECK(rt.block_on(fs::copy_file(folder / "from", folder / "to")) == 2 * far);
  const auto copy = rt.block_on(fs::file::open(folder / "to"));
  std::string room(3, '\0');
  rt.block_on(copy.read_at(far, room_in(room)));
  CHECK(room == "far");
  struct ::stat status{};
  ::fstat(copy.native_handle(), &status);
  CHECK((status.st_size == 2 * far && status.st_blocks < 20'000));

  CHECK(rt.block_on(as_result(fs::copy_file(folder.path(), folder / "to"))).error() ==
        std::errc::invalid_argument);
}

}  // namespace
}  // namespace whorl::test
