// The ways in which the kernel's side of I/O is known to go wrong.

#include "io/make_drivers.hpp"
#include "support/descriptors.hpp"
#include "support/interruption.hpp"

#include <sys/mman.h>

#include <deque>
#include <thread>

namespace whorl::test {
namespace {

TEST_CASE("a read that races with its cancellation keeps its bytes, or writes none") {
  const each_ring ring;
  const std::string sent = patterned(60);
  const auto round = [&](std::minstd_rand& random) -> task<> {
    conduit link{random() % 4 == 0 ? conduit::sort::pipe : conduit::sort::sockets};
    const auto trickle = [&](std::minstd_rand pauses) -> task<> {
      for (std::size_t at = 0; at < sent.size(); at += 3) {
        co_await dawdle(pauses());
        co_await link.writer.write_all(std::string_view{sent}.substr(at, 3));
      }
    };
    std::string got;
    // Sanitizers do not see the kernel write, so a room that was given up is kept and looked at.
    std::deque<std::string> abandoned;
    const auto read_once = [&](bool provides_room) -> task<> {
      if (provides_room) {
        const std::size_t count =
            co_await link.reader.read_some(room_in(abandoned.emplace_back(8, '#')));
        got.append(abandoned.back(), 0, count);
        abandoned.pop_back();
      } else {
        const io::buffer piece = co_await link.reader.receive();
        got += piece.text();
      }
    };
    const auto read_all = [&]() -> task<> {
      while (got.size() < sent.size()) {
        co_await survives_interruption(random(), read_once(random() % 2 == 0));
      }
    };
    co_await when_all(trickle(random), read_all());
    detail::expects(got == sent, "bytes were lost");
    detail::expects(std::ranges::count(abandoned, "########") == std::ssize(abandoned),
                    "a cancelled read wrote to its room");
  };
  CHECK_NOTHROW(run(each_worker_count(), seeded_rounds(4, round)));
}

TEST_CASE("a cancel that comes too late does not hit the next operation at that address") {
  const each_ring ring;
  conduit link;
  runtime rt{{.workers = 2}};
  const auto read_one = [&]() -> task<> {
    const io::buffer got = co_await link.reader.receive();
    detail::expects(got.size() == 1, "a read was lost");
  };
  for (int i = 0; i < 300; ++i) {
    handle<> first = rt.submit(read_one);
    rt.block_on(yield());
    REQUIRE(::write(link.writer.native_handle(), "x", 1) == 1);
    first.cancel();
    const bool took_byte = !code_thrown_by([&] { first.get(); });
    // Frames are pooled, so this read is likely to be where the first was.
    REQUIRE_NOTHROW(rt.block_on(when_all(read_one(), link.writer.write_all(took_byte ? "y" : ""))));
  }
}

TEST_CASE("a burst that overflows the ring and empties the buffer pool loses nothing") {
  const each_ring ring;
  std::vector<conduit> links(150);
  std::atomic<int> waiting = 0;
  // Every buffer is kept to the end, as a task whose peer never reads would keep its own.
  const auto receive = [&](conduit& link) -> task<io::buffer> {
    ++waiting;
    co_return co_await link.reader.receive();
  };
  const auto burst = [&]() -> task<> {
    co_await yield_until(waiting, static_cast<int>(links.size()));
    co_await sleep_for(1ms);
    for (std::size_t i = 0; i < links.size(); ++i) {
      const std::string text = std::to_string(i);
      detail::expects(::write(links[i].writer.native_handle(), text.data(), text.size()) > 0, "");
    }
  };
  const auto got = std::get<0>(run(
      each_worker_count(), when_all(when_all(links | std::views::transform(receive)), burst())));
  for (std::size_t i = 0; i < links.size(); ++i) {
    REQUIRE(got[i].text() == std::to_string(i));
  }
}

TEST_CASE("a thread that cancels many reads may exit at once") {
  const each_ring ring;
  std::vector<conduit> links(100);
  runtime rt{each_worker_count()};
  std::vector<handle<io::buffer>> reads;
  reads.reserve(links.size());
  for (conduit& link : links) {
    reads.push_back(rt.submit([&link] { return link.reader.receive(); }));
  }
  rt.block_on(sleep_for(1ms));
  std::thread{[&] { std::ranges::for_each(reads, &handle<io::buffer>::cancel); }}.join();
  for (handle<io::buffer>& read : reads) {
    REQUIRE(code_thrown_by([&] { read.get(); }) == std::errc::operation_canceled);
  }
}

TEST_CASE("I/O goes on while the worker that started it is stuck") {
  const each_ring ring;
  conduit link;
  std::atomic<bool> has_arrived = false;
  const auto read = [&]() -> task<> {
    std::ignore = co_await link.reader.receive();
    has_arrived = true;
  };
  const auto stick = [&]() -> task<> {
    while (!has_arrived) {
      std::this_thread::sleep_for(100us);
    }
    co_return;
  };
  run({.workers = 2}, when_all(read(), link.writer.write_all("x"), stick()));
  CHECK(has_arrived);
}

/// A read that a test gives to a driver by hand.
class bare_read final : public detail::request {
 public:
  bare_read(int source, detail::verb how, detail::medium sort = detail::medium::stream_socket)
      : request{{.length = 1, .fd = source, .action = how, .kind = sort}} {
    data = &byte;
  }

  request* complete() noexcept override {
    ++completions;
    return nullptr;
  }

  char byte = 0;
  int completions = 0;
};

TEST_CASE("requests that are handed over outlive their thread, and notice nothing") {
  const each_ring ring;
  const auto heir = std::move(detail::make_drivers(1).front());
  std::vector<conduit> links(30);
  std::deque<bare_read> reads;
  std::size_t before = 0;
  std::size_t after = 0;
  std::thread{[&] {
    const std::unique_ptr<detail::driver> spare = heir->make_sibling();
    for (conduit& link : links) {
      const auto how = reads.size() % 2 == 0 ? detail::verb::read : detail::verb::await_readable;
      reads.emplace_back(link.reader.native_handle(), how).is_drained = reads.size() % 3 == 0;
      spare->submit(reads.back());
      if (reads.size() == 20) {
        spare->poll(0);
      }
    }
    before = spare->in_flight();
    spare->hand_over(*heir);
    after = spare->in_flight();
  }}.join();
  CHECK(before == links.size());
  CHECK(after == 0);

  reads.front().cancel();
  for (conduit& link : links) {
    REQUIRE(::write(link.writer.native_handle(), "x", 1) == 1);
  }
  do {
    heir->wait(clock::now() + 1s);
  } while (heir->in_flight() != 0);
  for (const bare_read& read : reads) {
    CHECK(read.completions == 1);
    CHECK(read.result == (&read == &reads.front() ? -ECANCELED : 1));
  }
}

using detail::request;

/// Reads that have a `reason` to be deferred, all given to one driver. Those from `first_fed` on
/// have a byte.
struct deferred_reads {
  explicit deferred_reads(std::size_t first_fed, bool request::* reason = &request::is_drained) {
    for (conduit& link : links) {
      if (reads.size() >= first_fed) {
        REQUIRE(::write(link.writer.native_handle(), "x", 1) == 1);
      }
      reads.emplace_back(link.reader.native_handle(), detail::verb::read).*reason = true;
      io->submit(reads.back());
    }
  }
  deferred_reads(const deferred_reads&) = delete;
  deferred_reads& operator=(const deferred_reads&) = delete;
  ~deferred_reads() {
    std::ranges::for_each(reads, &bare_read::cancel);
    while (io->in_flight() != 0) {
      io->wait(clock::now() + 1s);
    }
  }

  [[nodiscard]] std::ptrdiff_t done() const {
    return std::ranges::count(reads, 'x', &bare_read::byte);
  }

  std::unique_ptr<detail::driver> io = std::move(detail::make_drivers(1).front());
  std::vector<conduit> links = std::vector<conduit>(100);
  std::deque<bare_read> reads;
};

TEST_CASE("a worker that is behind leaves input in its sockets, and takes it in order") {
  const each_ring ring;
  deferred_reads all{0};
  all.io->poll(1000);
  const std::ptrdiff_t at_first = all.done();
  CHECK((at_first > 0 && at_first < 10 && all.reads.front().completions == 1));

  all.reads.back().cancel();  // As a timeout would, after the byte came.
  all.io->poll(0);
  CHECK(all.reads.back().result == 1);
  CHECK((all.done() > at_first + 10 && all.done() < 50));

  all.io->relieve();
  CHECK(all.done() == 100);
}

TEST_CASE("reads of bulk start only a few at a time") {
  const each_ring ring;
  const deferred_reads all{0, &request::is_bulk};
  all.io->poll(0);
  CHECK((all.done() > 0 && all.done() < 10));
  all.io->relieve();
  CHECK(all.done() == 100);
}

TEST_CASE("reads that find nothing do not hold up one behind them") {
  const each_ring ring;
  const deferred_reads last{99};
  last.io->poll(1000);
  CHECK(last.reads.back().completions == 1);
}

TEST_CASE("the monitor leaves a call that waits for the disk to the worker") {
  const auto io = std::move(detail::make_drivers(1).front());
  const unique_fd file{::memfd_create("file", 0)};
  REQUIRE(::pwrite(file.get(), "x", 1, 0) == 1);
  bare_read read{file.get(), detail::verb::read, detail::medium::file};
  io->post(read);
  io->relieve();
  CHECK(read.completions == 0);
  io->poll(0);
  CHECK(read.byte == 'x');
}

}  // namespace
}  // namespace whorl::test
