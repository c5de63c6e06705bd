#include "support/streams.hpp"

#include <whorl/io/buffered_reader.hpp>
#include <whorl/io/buffered_writer.hpp>
#include <whorl/io/memory_stream.hpp>

namespace whorl::test {
namespace {

using io::memory_stream;
using strings = std::vector<std::string>;

/// A user's own stream: it gives `text`, at most `step` bytes at a time.
struct canned_text {
  task<std::size_t> read_some(std::span<std::byte> room) {
    const std::size_t count =
        text.copy(reinterpret_cast<char*>(room.data()), std::min(room.size(), step));
    text.remove_prefix(count);
    co_return count;
  }

  std::string_view text;
  std::size_t step;
};

/// Lines, or records if there is a delimiter.
task<strings> split_text(canned_text source, std::size_t limit, std::string_view delimiter = {}) {
  io::buffered_reader reader{source, limit};
  for (strings pieces;;) {
    auto next =
        delimiter.empty() ? to_task(reader.read_line()) : to_task(reader.read_until(delimiter));
    const auto piece = co_await next;
    if (!piece) {
      co_return pieces;
    }
    pieces.emplace_back(*piece);
  }
}

TEST_CASE("lines and records read the same wherever the reads fall") {
  const std::size_t step = GENERATE(1, 2, 3, 1000);
  runtime rt;
  const auto split = [&](std::string_view text, std::string_view delimiter = {}) {
    return rt.block_on(split_text({text, step}, 5, delimiter));
  };
  CHECK(split("").empty());
  CHECK(split("\n") == strings{""});
  CHECK(split("one\r\n\r\nthree\nlast") == strings{"one", "", "three", "last"});
  CHECK(split("last\r") == strings{"last\r"});
  CHECK(split("a\rb\r\r\nfifth\r\n") == strings{"a\rb\r", "fifth"});
  CHECK(split(std::string_view{"a\0b\n", 4}) == strings{std::string{"a\0b", 3}});
  CHECK(split("a--b-c----12345--tail", "--") == strings{"a--", "b-c--", "--", "12345--", "tail"});

  for (const std::string_view too_long : {"123456\n", "123456\r\n", "123456", "12345\r"}) {
    CHECK(code_thrown_by([&] { split(too_long); }) == io::errc::too_long);
    CHECK(code_thrown_by([&] { split(too_long, "\r\n"); }) == io::errc::too_long);
  }
}

TEST_CASE("a line that never ends is refused soon after the limit, by name") {
  auto ends = memory_stream::pair(1024);
  const std::string endless(1'000'000, 'x');
  io::buffered_reader reader{ends.first, 10'000};
  const std::string message =
      message_thrown_by([&] { run(when_all(reader.read_line(), ends.second.write_all(endless))); });
  CHECK(message.starts_with("read_line a memory stream: no delimiter within 10000 bytes"));
  CHECK(ends.second.take_interrupted_write() < 13'000);
}

// Searching or moving the line anew for each read would meet the watchdog.
TEST_CASE("a very long line that trickles in is read whole") {
  const std::string line(24'000'000, 'x');  // NOLINT(bugprone-string-constructor)
  for (const std::string_view delimiter : {"", "xy"}) {
    const strings pieces = run(split_text({line, 200}, line.size(), delimiter));
    CHECK((pieces.size() == 1 && pieces[0] == line));
  }
}

TEST_CASE("a buffered line makes no coroutine frame") {
  const auto count_frames = []() -> task<int> {
    const std::string text(1000, '\n');
    canned_text source{text, text.size()};
    io::buffered_reader reader{source};
    for (int frames = 0;;) {
      detail::context.newest_frame_size = 0;
      if (const auto line = co_await reader.read_line(); !line) {
        co_return frames;
      }
      frames += static_cast<int>(detail::context.newest_frame_size != 0);
    }
  };
  // There is one whenever the task's budget is spent, so that other tasks get their turn.
  CHECK(run(runtime_options{.workers = 1}, count_frames()) < 100);
}

TEST_CASE("a buffered read that times out or meets the end keeps its bytes") {
  auto ends = memory_stream::pair();
  io::buffered_reader reader{std::move(ends.first)};
  runtime rt;
  const auto times_out = [&](auto read) {
    return rt.block_on(as_result(with_timeout(2ms, std::move(read)))).error() ==
           std::errc::timed_out;
  };
  rt.block_on(ends.second.write_all("hal"));
  CHECK(times_out(reader.read_line()));
  CHECK(times_out(reader.read_until("f")));
  rt.block_on(ends.second.write_all("f\n"));
  CHECK(rt.block_on(reader.read_line()) == "half");

  const std::string sent = patterned(60'000);
  std::string record(sent.size() + 1, '\0');
  rt.block_on(ends.second.write_all(sent));
  CHECK(times_out(reader.read_exact(room_in(record))));
  ends.second.shutdown_write();
  CHECK(code_thrown_by([&] { rt.block_on(reader.read_exact(room_in(record))); }) ==
        io::errc::unexpected_end);
  record.assign(sent.size(), '\0');
  rt.block_on(reader.read_exact(room_in(record)));
  CHECK(record == sent);
  CHECK(rt.block_on(reader.at_end()));
}

TEST_CASE("a buffered reader is a stream too, and takes what it has read ahead with it") {
  const std::size_t room = GENERATE(1, 100, 1'000'000);
  const std::string body = patterned(20'000);
  const std::string text = "head\n" + body;
  runtime rt;
  io::buffered_reader first{canned_text{text, 5'000}};
  CHECK(rt.block_on(first.read_line()) == "head");
  io::buffered_reader reader{std::move(first)};
  CHECK(rt.block_on(reader.read_some({})) == 0);

  const auto read_the_rest = [&]() -> task<std::string> {
    std::string all;
    std::string piece(room, '\0');
    while (const std::size_t count = co_await reader.read_some(room_in(piece))) {
      all.append(piece, 0, count);
    }
    co_return all;
  };
  CHECK((rt.block_on(read_the_rest()) == body));
}

TEST_CASE("two tasks on one buffered reader are told so") {
  auto ends = memory_stream::pair();
  io::buffered_reader reader{ends.first};
  CHECK_THROWS_AS(run(when_all(reader.read_line(), reader.read_line())), usage_error);
}

TEST_CASE("a buffered writer holds small writes back until it is flushed") {
  auto ends = memory_stream::pair();
  io::buffered_writer writer{ends.first, 8};
  std::string room(100, '\0');
  runtime rt;
  rt.block_on(writer.write_all("abc"));
  rt.block_on(writer.write_all("defgh"));
  CHECK_FALSE(rt.block_on(as_result(with_timeout(1ms, ends.second.read_some(room_in(room))))));
  rt.block_on(writer.write_all("more than it holds"));
  rt.block_on(writer.write_all("!"));
  rt.block_on(writer.shutdown_write());
  CHECK(rt.block_on(read_to_end(ends.second)) == "abcdefghmore than it holds!");
}

TEST_CASE("a buffered writer that keeps timing out loses and repeats nothing") {
  auto ends = memory_stream::pair(64);
  io::buffered_writer writer{std::move(ends.first), 1000};
  const std::string sent = patterned(100'000);
  const auto send = [&]() -> task<int> {
    int cuts = 0;
    for (std::size_t at = 0, size = 1; at < sent.size(); at += size, size = size * 7 % 2999) {
      cuts += co_await write_despite_timeouts(writer, std::string_view{sent}.substr(at, size));
    }
    co_await writer.shutdown_write();
    co_return cuts;
  };
  const auto receive_late = [&]() -> task<std::string> {
    co_await sleep_for(20ms);
    co_return co_await read_to_end(ends.second);
  };
  const auto [cuts, received] = run(each_worker_count(), when_all(send(), receive_late()));
  CHECK(cuts > 0);
  CHECK(received == sent);
}

TEST_CASE("a buffered writer that is refused keeps its bytes, and leaves the count to its owner") {
  auto ends = memory_stream::pair(64);
  io::buffered_writer writer{ends.first};
  const std::string cut_short(100, '-');
  runtime rt;
  CHECK_FALSE(rt.block_on(as_result(with_timeout(2ms, ends.first.write_all(cut_short)))));
  rt.block_on(writer.write_all("kept"));
  CHECK(rt.block_on(as_result(writer.flush())).error() == std::errc::operation_not_permitted);
  CHECK(ends.first.take_interrupted_write() == 64);
  CHECK(std::get<0>(rt.block_on(when_all(read_to_end(ends.second), writer.shutdown_write()))) ==
        std::string(64, '-') + "kept");
}

TEST_CASE("a negative limit or capacity is refused, and not taken for a huge one") {
  auto ends = memory_stream::pair();
  CHECK_THROWS_AS(io::buffered_reader(ends.first, -1), usage_error);
  CHECK_THROWS_AS(io::buffered_writer(ends.first, -1), usage_error);
  CHECK_THROWS_AS(memory_stream::pair(-1), usage_error);
}

TEST_CASE("tasks that share a buffered writer lose and split nothing") {
  auto ends = memory_stream::pair();
  io::buffered_writer writer{ends.first, 100};
  const auto write = [&](std::size_t which) -> task<> {
    const std::string piece(3, static_cast<char>('a' + which));
    for (int i = 0; i < 5000; ++i) {
      co_await writer.write_all(piece);
    }
  };
  const auto send = [&]() -> task<> {
    co_await when_all(4, write);
    co_await writer.shutdown_write();
  };
  const std::string got =
      std::get<0>(run({.workers = 4}, when_all(read_to_end(ends.second), send())));
  std::string firsts;
  for (std::size_t at = 0; at + 2 < got.size() && got[at] == got[at + 2]; at += 3) {
    firsts += got[at];
  }
  for (const char each : {'a', 'b', 'c', 'd'}) {
    CHECK(std::ranges::count(firsts, each) == 5000);
  }
}

}  // namespace
}  // namespace whorl::test
