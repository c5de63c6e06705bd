#include "support/streams.hpp"

#include <whorl/io/copy.hpp>
#include <whorl/io/memory_stream.hpp>
#include <whorl/io/write.hpp>
#include <whorl/scope/race.hpp>

#include <algorithm>

namespace whorl::test {
namespace {

using io::memory_stream;

static_assert(io::stream<memory_stream>);
static_assert(io::readable_stream<io::buffered_reader<memory_stream>>);
static_assert(!io::writable_stream<io::buffered_reader<memory_stream>>);

task<> send_and_shut(memory_stream& stream, std::string_view text) {
  co_await stream.write_all(text);
  stream.shutdown_write();
}

TEST_CASE("writes to a memory stream are never interleaved, vectored ones included") {
  auto ends = memory_stream::pair(7);
  const auto write_letter = [&](std::size_t index) -> task<> {
    const std::string half(50, static_cast<char>('a' + index));
    co_await io::write_all(ends.first, half, "", std::as_bytes(std::span{half}));
  };
  const auto send = [&]() -> task<> {
    co_await when_all(20, write_letter);
    co_await io::shutdown_write(ends.first);
  };
  std::string got =
      std::get<1>(run(each_worker_count(), when_all(send(), read_to_end(ends.second))));
  CHECK(got.size() == 2000);
  CHECK(std::unique(got.begin(), got.end()) - got.begin() == 20);
}

TEST_CASE("a memory stream refuses writes after one was cut short, until it is asked") {
  auto ends = memory_stream::pair(4);
  runtime rt;
  std::string first(1, '\0');
  rt.block_on(race(ends.first.write_all("abcdefgh"), ends.second.read_some(room_in(first))));
  CHECK(rt.block_on(as_result(ends.first.write_all("x"))).error() ==
        std::errc::operation_not_permitted);
  const auto rest = std::string_view{"abcdefgh"}.substr(ends.first.take_interrupted_write());
  const auto done =
      rt.block_on(when_all(send_and_shut(ends.first, rest), read_to_end(ends.second)));
  CHECK(first + std::get<1>(done) == "abcdefgh");
}

TEST_CASE("closing a memory stream ends its peer's reads and fails its writes") {
  auto ends = memory_stream::pair();
  runtime rt;
  rt.block_on(ends.first.write_all("last"));
  ends.first.close();
  CHECK(rt.block_on(read_to_end(ends.second)) == "last");
  CHECK(rt.block_on(as_result(ends.second.write_all("x"))).error() == std::errc::broken_pipe);
  CHECK_THROWS_AS(ends.first.shutdown_write(), usage_error);
}

TEST_CASE("a copy from a buffered reader carries on where a timeout stopped it") {
  auto in = memory_stream::pair();
  auto out = memory_stream::pair(100);
  io::buffered_reader reader{in.second};
  const std::string sent = patterned(200'000);
  const auto copy_in_bursts = [&]() -> task<int> {
    for (int cuts = 0;; ++cuts) {
      if (const auto done = co_await as_result(with_timeout(200us, io::copy(reader, out.first)))) {
        out.first.shutdown_write();
        co_return cuts;
      }
    }
  };
  const auto receive_late = [&]() -> task<std::string> {
    co_await sleep_for(20ms);
    co_return co_await read_to_end(out.second);
  };
  const auto [nothing, cuts, received] =
      run(each_worker_count(),
          when_all(send_and_shut(in.first, sent), copy_in_bursts(), receive_late()));
  CHECK(cuts > 0);
  CHECK(received == sent);
}

struct relayed_ends {
  std::pair<memory_stream, memory_stream> front = memory_stream::pair(1000);
  std::pair<memory_stream, memory_stream> back = memory_stream::pair(1000);
  memory_stream& client = front.first;
  memory_stream& server = back.second;

  auto relay(clock::duration idle) { return as_result(io::relay(front.second, back.first, idle)); }
};

TEST_CASE("a relay passes a half-close on, and keeps the other way open") {
  relayed_ends ends;
  const std::string request = patterned(50'000);
  const auto answer_after_end = [&]() -> task<> {
    const std::string got = co_await read_to_end(ends.server) + "!";
    co_await send_and_shut(ends.server, got);
  };
  const auto done =
      run(each_worker_count(), when_all(ends.relay(1h), read_to_end(ends.client),
                                        send_and_shut(ends.client, request), answer_after_end()));
  CHECK(std::get<0>(done)->first_to_second == 50'000);
  CHECK(std::get<0>(done)->second_to_first == 50'001);
  CHECK(std::get<1>(done) == request + "!");
}

TEST_CASE("a relay times out only once both ways have been idle") {
  relayed_ends ends;
  std::vector<clock::time_point> sent_at{clock::now()};
  const auto trickle = [&]() -> task<> {
    for (int i = 0; i < 20; ++i) {
      co_await sleep_for(5ms);
      sent_at.push_back(clock::now());
      co_await ends.server.write_all("x");
    }
  };
  const auto relay_until_idle = [&]() -> task<clock::time_point> {
    const auto relayed = co_await ends.relay(50ms);
    ends.front.second.close();
    co_return relayed.error() == std::errc::timed_out ? clock::now() : clock::time_point{};
  };
  const auto done = run(runtime_options{.workers = 1},
                        when_all(relay_until_idle(), read_to_end(ends.client), trickle()));
  CHECK(std::get<0>(done) - sent_at.at(std::get<1>(done).size()) >= 50ms);
}

TEST_CASE("a relay delivers the last words of a peer that it can no longer write to") {
  relayed_ends ends;
  runtime rt{each_worker_count()};
  rt.block_on(when_all(ends.client.write_all("upload"), ends.server.write_all("too large")));
  ends.server.close();
  CHECK(rt.block_on(ends.relay(1h)).error() == std::errc::broken_pipe);
  CHECK(rt.block_on(read_to_end(ends.client)) == "too large");
}

TEST_CASE("a relay can be cancelled") {
  relayed_ends ends;
  CHECK(message_thrown_by([&] {
          static_cast<void>(run(each_worker_count(), with_timeout(1ms, ends.relay(1h))));
        }).starts_with("with_timeout"));
}

TEST_CASE("a relay ends when a client goes while its upstream waits to be read") {
  auto front = memory_stream::pair(100'000);
  auto back = memory_stream::pair(100);
  const std::string sent(50'000, '-');
  runtime rt;
  rt.block_on(front.first.write_all(sent));
  front.first.close();
  const auto proxy = [&]() -> task<std::error_code> {
    const auto relayed = co_await as_result(io::relay(front.second, back.first));
    // The relay is over once it has handed on the last byte, whose echo may be yet to come.
    co_await read_to_end(back.first);
    co_return relayed.error();
  };
  const auto upstream = [&]() -> task<std::uint64_t> {
    const std::uint64_t count = co_await io::copy(back.second, back.second);
    back.second.shutdown_write();
    co_return count;
  };
  const auto [error, echoed] = rt.block_on(when_all(proxy(), upstream()));
  CHECK(error == std::errc::broken_pipe);
  CHECK(echoed == sent.size());
}

}  // namespace
}  // namespace whorl::test
