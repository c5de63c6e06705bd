#include <whorl/io/descriptor.hpp>

#include "io/perform.hpp"
#include "support/descriptors.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <vector>

namespace whorl::test {
namespace {

/// More than any pipe or socket holds.
constexpr std::size_t overfull = 700'000;

TEST_CASE("what is written arrives whole, and then the end") {
  const each_ring ring;
  conduit link{each_conduit()};
  const std::string sent = patterned(overfull);
  const auto send = [&]() -> task<> {
    co_await link.writer.write_all("");
    co_await link.writer.write_all(sent);
    link.close_writer();
  };
  const auto both = run(each_worker_count(), when_all(receive_all(link.reader), send()));
  CHECK(bool{std::get<0>(both) == sent});
}

TEST_CASE("pieces are gathered and scattered in order, however many are empty") {
  conduit link{each_conduit()};
  const std::string sent = patterned(overfull);
  std::vector<std::span<const std::byte>> pieces;
  for (auto rest = std::as_bytes(std::span{sent}); !rest.empty();) {
    pieces.push_back(rest.first(std::min(rest.size(), pieces.size() % 3 * 1777)));
    rest = rest.subspan(pieces.back().size());
  }
  std::string head(2, '-');
  std::string tail(5, '-');
  const std::array rooms{room_in(head), std::span<std::byte>{}, room_in(tail)};
  const auto take = [&]() -> task<std::string> {
    const std::size_t count = co_await link.reader.read_some(rooms);
    const std::string rest = co_await receive_all(link.reader, overfull - count);
    co_return (head + tail).substr(0, count) + rest;
  };
  CHECK(bool{std::get<0>(run(when_all(take(), link.writer.write_all(pieces)))) == sent});
}

TEST_CASE("writers that meet are not interleaved") {
  const each_ring ring;
  conduit link{each_conduit()};
  constexpr std::size_t writers = 4;
  constexpr std::size_t size = 300'000;
  const auto write = [&](std::size_t which) -> task<> {
    const std::string block(size, static_cast<char>('a' + which));
    co_await link.writer.write_all(block);
  };
  const std::string got =
      std::get<0>(run({.workers = 4}, when_all(receive_all(link.reader, writers * size),
                                               when_all(writers, write))));
  for (std::size_t at = 0; at < got.size(); at += size) {
    CHECK(got.find_first_not_of(got[at], at) >= at + size);
  }
}

TEST_CASE("a thousand readers take their turns in order, on no more threads") {
  conduit link{each_conduit()};
  const std::string sent = patterned(1000);
  std::string got(sent.size(), '\0');
  std::ptrdiff_t extra_threads = 0;
  run({.workers = 1}, with_scope([&](scope& readers) -> task<> {
        const std::ptrdiff_t before = count_own("task");
        for (std::size_t i = 0; i < got.size(); ++i) {
          readers.spawn([&, i] { return link.reader.read_some(room_in(got).subspan(i, 1)); });
          co_await yield();
        }
        for (std::size_t at = 0; at < sent.size(); at += 100) {
          co_await link.writer.write_all(std::string_view{sent}.substr(at, 100));
          co_await sleep_for(200us);
        }
        extra_threads = count_own("task") - before;
      }));
  CHECK(bool{got == sent});
  CHECK(extra_threads <= 4);
}

TEST_CASE("a read that is queued behind one of another runtime outlives that runtime") {
  conduit link{each_conduit()};
  std::string got(1, '-');
  const auto start_reading = [&](runtime& host) {
    auto reading = host.submit([&] { return link.reader.read_some(room_in(got)); });
    host.block_on(sleep_for(1ms));
    return reading;
  };
  runtime lasting{{.workers = 1}};
  handle<std::size_t> second;
  handle<std::size_t> third;
  {
    runtime brief{{.workers = 1}};
    start_reading(brief);
    second = start_reading(lasting);
    third = start_reading(lasting);
  }
  second.cancel();
  CHECK(code_thrown_by([&] { second.get(); }) == std::errc::operation_canceled);
  lasting.block_on(link.writer.write_all("x"));
  CHECK(third.get() == 1);
  CHECK(got == "x");
}

TEST_CASE("closing fails an operation that has been made and has yet to begin") {
  conduit link;
  std::string got(1, '-');
  auto reading = link.reader.read_some(room_in(got));
  link.close_reader();
  CHECK(run(as_result(std::move(reading))).error() == std::errc::bad_file_descriptor);
  CHECK(run(as_result(link.writer.write_all("x"))).error() == std::errc::broken_pipe);
}

TEST_CASE("an interrupted write says how far it got, and refuses writes until asked") {
  const each_ring ring;
  conduit link{each_conduit()};
  const std::string sent = patterned(overfull);
  runtime rt{{.workers = 1}};
  const auto queue_behind = [&]() -> task<result<>> {
    co_await sleep_for(1ms);
    co_return co_await as_result(link.writer.write_all("queued"));
  };
  const auto [cut, queued] = rt.block_on(
      when_all(as_result(with_timeout(10ms, link.writer.write_all(sent))), queue_behind()));
  CHECK(cut.error() == std::errc::timed_out);
  CHECK(queued.error() == std::errc::operation_not_permitted);
  CHECK_THROWS_WITH(rt.block_on(link.writer.write_all("next")), mentions("take_interrupted_write"));

  const std::size_t went = link.writer.take_interrupted_write();
  CHECK((went > 0 && went < overfull));
  const auto both =
      rt.block_on(when_all(receive_all(link.reader, overfull),
                           link.writer.write_all(std::string_view{sent}.substr(went))));
  CHECK(bool{std::get<0>(both) == sent});
}

TEST_CASE("a reader that is cancelled in the queue leaves the others their turns") {
  conduit link;
  const auto impatient = [&]() -> task<std::error_code> {
    const result<io::buffer> got = co_await as_result(with_timeout(2ms, link.reader.receive()));
    co_await link.writer.write_all("x");
    co_return got.error();
  };
  const auto [first, second] =
      run({.workers = 1}, when_all(receive_all(link.reader, 1), impatient()));
  CHECK(first == "x");
  CHECK(second == std::errc::timed_out);
}

TEST_CASE("writing where nobody reads is an error that names the stream, and no signal") {
  const each_ring ring;
  conduit link{each_conduit()};
  link.close_reader();
  detail::may_try_no_signal = GENERATE(false, true);
  const auto before = std::signal(SIGPIPE, SIG_DFL);
  const std::array pieces{std::as_bytes(std::span{std::string_view{"ab"}})};
  CHECK(code_thrown_by([&] { run(link.writer.write_all(pieces)); }) == std::errc::broken_pipe);
  CHECK_THROWS_WITH(run(link.writer.write_all("x")), "write the writing end: Broken pipe");
  std::signal(SIGPIPE, before);
}

TEST_CASE("closing ends the waits, and none of them reads the next owner of the number") {
  const each_ring ring;
  conduit link;
  std::optional<conduit> stranger;
  const auto close = [&]() -> task<> {
    link.reader.close();
    co_await stranger.emplace().writer.write_all("private");
  };
  runtime rt{{.workers = 1}};
  const auto [first, second, nothing] = rt.block_on(
      when_all(as_result(link.reader.receive()), as_result(link.reader.receive()), close()));
  CHECK(first.error() == std::errc::bad_file_descriptor);
  CHECK(second.error() == std::errc::bad_file_descriptor);
  CHECK(rt.block_on(receive_all(stranger->reader, 7)) == "private");
  CHECK(rt.block_on(as_result(link.writer.write_all("x"))).error() == std::errc::broken_pipe);
  CHECK_THROWS_AS(link.reader.receive(), usage_error);
}

TEST_CASE("a terminal and a named pipe that are full hold up no worker, and keep their flags") {
  unique_fd far_end;
  unique_fd near_end;
  if (GENERATE(true, false)) {
    far_end = unique_fd{::posix_openpt(O_RDWR | O_NOCTTY)};
    REQUIRE(::unlockpt(far_end.get()) == 0);
    near_end = unique_fd{::open(::ptsname(far_end.get()), O_RDWR | O_NOCTTY)};
  } else {
    const auto path =
        std::filesystem::temp_directory_path() / ("fifo" + std::to_string(::getpid()));
    REQUIRE(::mkfifo(path.c_str(), 0600) == 0);
    far_end = unique_fd{::open(path.c_str(), O_RDWR)};
    near_end = unique_fd{::open(path.c_str(), O_WRONLY)};
    std::filesystem::remove(path);
  }
  io::descriptor output = io::descriptor::borrow(near_end.get(), "output");
  io::descriptor input = io::descriptor::borrow(far_end.get(), "input");
  const std::string sent(200'000, 'x');
  const auto both =
      run({.workers = 1}, when_all(output.write_all(sent), receive_all(input, sent.size())));
  CHECK(bool{std::get<1>(both) == sent});
  CHECK((::fcntl(near_end.get(), F_GETFL) & O_NONBLOCK) == 0);
}

TEST_CASE("offsets and lengths may have more than 32 bits") {
  constexpr std::size_t four_gib = std::size_t{1} << 32U;
  io::descriptor file = io::descriptor::adopt(unique_fd{::memfd_create("sparse", 0)}, "sparse");
  // Cut to 32 bits, this length would be two.
  constexpr std::size_t size = four_gib + 2;
  void* const memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(memory != MAP_FAILED);
  const std::span room{static_cast<std::byte*>(memory), size};
  runtime rt;
  rt.block_on(file.write_all_at(four_gib + 1, std::as_bytes(std::span{"far", 3})));
  CHECK(rt.block_on(file.read_some_at(four_gib, room)) == 4);
  CHECK(std::string_view{static_cast<const char*>(memory) + 1} == "far");
  CHECK(rt.block_on(as_result(file.read_some_at(~std::uint64_t{0}, room))).error() ==
        std::errc::invalid_argument);
  ::munmap(memory, size);
}

TEST_CASE("any descriptor can be waited on, by several tasks, and nothing is read") {
  const each_ring ring;
  runtime rt{each_worker_count()};
  // The second round has the same numbers, for other sockets.
  for (int round = 0; round < 2; ++round) {
    conduit link;
    const int fd = link.reader.native_handle();
    CHECK(rt.block_on(as_result(with_timeout(1ms, io::wait_readable(fd)))).error() ==
          std::errc::timed_out);
    const auto write_later = [&]() -> task<> {
      co_await io::wait_writable(fd);
      co_await sleep_for(1ms);
      co_await link.writer.write_all("kept");
    };
    rt.block_on(when_all(io::wait_readable(fd), io::wait_readable(fd), write_later()));
    CHECK(rt.block_on(receive_all(link.reader, 4)) == "kept");
  }
  CHECK_THROWS_WITH(rt.block_on(io::wait_readable(-1)),
                    "wait to read descriptor -1: Bad file descriptor");
}

TEST_CASE("a received buffer may outlive its stream and its runtime") {
  io::buffer kept;
  {
    conduit link;
    kept = std::get<0>(run(when_all(link.reader.receive(), link.writer.write_all("lasting"))));
  }
  CHECK(kept.text() == "lasting");
}

TEST_CASE("I/O outside a runtime stops the program with a message") {
  CHECK_THAT(abort_message_of([] { sync_wait(io::wait_readable(0)); }),
             mentions("outside a runtime"));
}

TEST_CASE("receive takes more at a time while a stream has more to give") {
  const each_ring ring;
  conduit link;
  const std::string sent = patterned(90'000);
  runtime rt;
  rt.block_on(link.writer.write_all(sent));
  const io::buffer first = rt.block_on(link.reader.receive());
  const io::buffer second = rt.block_on(link.reader.receive());
  CHECK(first.size() == 16 * 1024);
  CHECK(bool{second.text() == sent.substr(first.size(), std::size_t{64} * 1024)});
}

TEST_CASE("a file that lives on in a duplicate does not disturb the next owner of its number") {
  runtime rt{{.workers = 1}};
  const auto read_late = [&](conduit& link) {
    const auto write_later = [&]() -> task<> {
      co_await sleep_for(1ms);
      co_await link.writer.write_all("x");
    };
    return std::get<0>(rt.block_on(when_all(receive_all(link.reader, 1), write_later())));
  };
  conduit old{conduit::sort::pipe};
  CHECK(read_late(old) == "x");
  const int number = old.reader.native_handle();
  const unique_fd duplicate{::dup(number)};
  old.close_reader();

  conduit next{conduit::sort::pipe};
  REQUIRE(next.reader.native_handle() == number);
  for (int round = 0; round < 3; ++round) {
    CHECK(read_late(next) == "x");
    for (int event = 0; event < 3 * round; ++event) {
      rt.block_on(when_all(old.writer.write_all("stale"), sleep_for(100us)));
    }
  }
  CHECK(read_late(next) == "x");
}

}  // namespace
}  // namespace whorl::test
