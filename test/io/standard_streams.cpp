#include "support/streams.hpp"

#include <whorl/io/buffered_reader.hpp>
#include <whorl/io/standard_streams.hpp>

#include <fcntl.h>
#include <pty.h>
#include <termios.h>

#include <numeric>

namespace whorl::test {
namespace {

/// Puts `fd` in the place of a standard stream, for as long as it lives.
class redirection {
 public:
  redirection(int number, int fd) : number_{number}, saved_{::fcntl(number, F_DUPFD_CLOEXEC, 3)} {
    ::dup2(fd, number);
  }
  redirection(const redirection&) = delete;
  redirection& operator=(const redirection&) = delete;
  ~redirection() { ::dup2(saved_.get(), number_); }

 private:
  int number_;
  unique_fd saved_;
};

/// What a shell would give a program as a standard stream, and the other end of that.
struct plumbing {
  enum class sort { terminal, pipe, socket };

  plumbing(sort kind, bool is_input) {
    std::array<int, 2> fds{};
    if (kind == sort::terminal) {
      termios raw{};
      ::cfmakeraw(&raw);
      REQUIRE(::openpty(&fds[1], fds.data(), nullptr, &raw, nullptr) == 0);
    } else if (kind == sort::socket) {
      REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()) == 0);
    } else {
      REQUIRE(::pipe(fds.data()) == 0);
      std::swap(fds[0], fds[is_input ? 0 : 1]);
    }
    near = unique_fd{fds[0]};
    far = io::descriptor::adopt(unique_fd{fds[1]}, "the far end");
  }

  unique_fd near;
  io::descriptor far;
};

plumbing::sort each_plumbing() {
  return GENERATE(plumbing::sort::terminal, plumbing::sort::pipe, plumbing::sort::socket);
}

TEST_CASE("many tasks wait on standard input with no threads, and leave its flags alone") {
  const plumbing::sort kind = each_plumbing();
  plumbing ends{kind, true};
  const int flags = ::fcntl(ends.near.get(), F_GETFL);
  const redirection input{STDIN_FILENO, ends.near.get()};
  CHECK(io::standard_input().is_terminal() == (kind == plumbing::sort::terminal));

  const auto read_byte = [](std::size_t /*index*/) -> task<int> {
    std::array<std::byte, 1> room{};
    co_await io::standard_input().read_some(room);
    co_return std::to_integer<int>(room[0]);
  };
  runtime rt{{.workers = 1}};
  CHECK(rt.block_on(as_result(with_timeout(2ms, read_byte(0)))).error() == std::errc::timed_out);

  const auto threads = count_own("task");
  auto readers = rt.submit([&] { return when_all(1000, read_byte); });
  rt.block_on(sleep_for(20ms));
  CHECK(count_own("task") <= threads + 4);
  CHECK(::fcntl(STDIN_FILENO, F_GETFL) == flags);
  rt.block_on(ends.far.write_all(std::string(1000, '\3')));
  const std::vector<int> bytes = readers.get();
  CHECK(std::reduce(bytes.begin(), bytes.end()) == 3000);
}

TEST_CASE("a write to a standard stream that nobody reads blocks no worker, and can be resumed") {
  plumbing ends{each_plumbing(), false};
  const int flags = ::fcntl(ends.near.get(), F_GETFL);
  const std::string text = patterned(600'000);
  const auto receive_late = [&]() -> task<std::string> {
    co_await sleep_for(20ms);
    co_return co_await receive_all(ends.far, text.size());
  };
  const auto [cuts, received] = [&] {
    const redirection output{STDOUT_FILENO, ends.near.get()};
    return run(runtime_options{.workers = 1},
               when_all(write_despite_timeouts(io::standard_output(), text), receive_late()));
  }();
  CHECK(cuts > 0);
  CHECK((received == text));
  CHECK(::fcntl(ends.near.get(), F_GETFL) == flags);
}

TEST_CASE("a standard stream whose reader has gone gives an error, and no SIGPIPE") {
  plumbing ends{GENERATE(plumbing::sort::pipe, plumbing::sort::socket), false};
  ends.far.close();
  CHECK(message_thrown_by([&] {
          const redirection errors{STDERR_FILENO, ends.near.get()};
          run(io::standard_error().write_all("x"));
        }) == "write standard error: Broken pipe");
}

TEST_CASE("standard streams that are files go on from where they stand") {
  const scratch_folder folder;
  put_contents(folder / "in", "skipped\r\nline\r\nlast");
  const unique_fd in{::open((folder / "in").c_str(), O_RDONLY | O_CLOEXEC)};
  const unique_fd out{::open((folder / "out").c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)};
  ::lseek(in.get(), 9, SEEK_SET);
  REQUIRE(::write(out.get(), "<", 1) == 1);
  {
    const redirection input{STDIN_FILENO, in.get()};
    const redirection output{STDOUT_FILENO, out.get()};
    run([]() -> task<> {
      io::buffered_reader lines{io::standard_input()};
      while (const auto line = co_await lines.read_line()) {
        co_await io::standard_output().write_all(*line);
      }
    });
  }
  REQUIRE(::write(out.get(), ">", 1) == 1);
  CHECK(contents_of(folder / "out") == "<linelast>");
}

}  // namespace
}  // namespace whorl::test
