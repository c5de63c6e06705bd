#include <whorl/net/tcp_listener.hpp>
#include <whorl/scope/shield.hpp>
#include <whorl/scope/when_all.hpp>

#include "stress/plan.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <span>
#include <string_view>
#include <vector>

namespace whorl::stress {
namespace {

constexpr std::size_t longest_flow = 24'000;

/// What flows send. A stretch that is lost, repeated or out of place shows.
const std::vector<std::byte> noise = [] {
  std::vector<std::byte> bytes(2 * longest_flow);
  std::ranges::generate(bytes, [chance = dice{1}]() mutable { return std::byte(chance.roll()); });
  return bytes;
}();

/// Both ends of a connection on loopback.
class connection {
 public:
  connection() = default;
  // A reset leaves no port in TIME_WAIT, of which a long run would have too many.
  ~connection() {
    for (net::tcp_stream& end : ends) {
      if (end) {
        end.reset();
      }
    }
  }

  task<> open(dice& chance) {
    listener_ = net::tcp_listener::bind("127.0.0.1", 0);
    co_await when_all(accept_soon_or_late(chance), connect());
  }

  std::array<net::tcp_stream, 2> ends;

 private:
  task<> connect() { ends[0] = co_await net::tcp_stream::connect(listener_.local_endpoint()); }
  task<> accept() { ends[1] = co_await listener_.accept(); }

  task<> accept_soon_or_late(dice& chance) {
    const bool was_in_time = co_await within_a_moment(chance, accept());
    if (!was_in_time) {
      co_await accept();
    }
  }

  net::tcp_listener listener_;
};

/// The bytes that go one way.
class flow {
 public:
  flow(dice& chance, net::tcp_stream& from, net::tcp_stream& to)
      : from_{&from}, to_{&to}, writer_{chance.roll()}, reader_{chance.roll()} {
    const std::size_t offset = chance.below(longest_flow);
    bytes_ = std::span{noise}.subspan(offset, chance.below(longest_flow));
    if (chance.one_in(2)) {
      from.set_option(SOL_SOCKET, SO_SNDBUF, 4096);
    }
  }

  task<> run() { co_await when_all(write(), read_up_to(bytes_.size())); }

  /// However `run` ended, what was written and not yet read must still be there.
  task<> read_the_rest() {
    co_await read_up_to(written_);
    require(read_ == written_, "a writer learns how much went out");
  }

 private:
  task<> write() {
    while (written_ < bytes_.size()) {
      co_await with_or_without_timeout(writer_, write_piece());
    }
  }

  task<> write_piece() {
    const std::size_t size = std::min(1 + writer_.below(12'000), bytes_.size() - written_);
    outcome<> ended = co_await attempt(from_->write_all(bytes_.subspan(written_, size)));
    written_ += ended ? size : from_->take_interrupted_write();
    std::move(ended).take();
  }

  task<> read_up_to(std::size_t total) {
    while (read_ < total) {
      co_await with_or_without_timeout(reader_, read_piece());
    }
  }

  task<> read_piece() {
    // A delayed acknowledgement would hold up a writer with a small buffer for 40 ms.
    to_->set_option(IPPROTO_TCP, TCP_QUICKACK, 1);
    if (reader_.one_in(2)) {
      const io::buffer got = co_await to_->receive();
      check(got.bytes());
    } else {
      std::vector<std::byte> room(1 + reader_.below(8000));
      const std::size_t size = co_await to_->read_some(room);
      check(std::span{room}.first(size));
    }
  }

  void check(std::span<const std::byte> got) {
    require(!got.empty() && got.size() <= bytes_.size() - read_ &&
                std::ranges::equal(got, bytes_.subspan(read_, got.size())),
            "no byte is lost, doubled or changed");
    read_ += got.size();
  }

  static task<> with_or_without_timeout(dice& chance, task<> work) {
    if (chance.one_in(2)) {
      co_await within_a_moment(chance, std::move(work));
    } else {
      operations_run.add();
      co_await std::move(work);
    }
  }

  net::tcp_stream* from_;
  net::tcp_stream* to_;
  dice writer_;
  dice reader_;
  std::span<const std::byte> bytes_;
  std::size_t written_ = 0;
  std::size_t read_ = 0;
};

task<> run_both(flow& there, flow& back) {
  co_await when_all(there.run(), back.run());
}

task<> expect_closing(detail::receive_buffer_operation reading) {
  const result<io::buffer> got = co_await as_result(std::move(reading));
  require(got.error() == std::errc::bad_file_descriptor, "closing a socket ends its reads");
}

task<> close_soon(dice& chance, net::tcp_stream& end) {
  co_await dawdle(chance);
  end.reset();
}

}  // namespace

task<> converse(plan& self) {
  connection link;
  co_await link.open(self);
  flow there{self, link.ends[0], link.ends[1]};
  flow back{self, link.ends[1], link.ends[0]};
  outcome<> ended = co_await attempt(run_both(there, back));
  co_await shield(there.read_the_rest());
  co_await shield(back.read_the_rest());
  std::move(ended).take();
}

task<> close_under_reader(plan& self) {
  connection link;
  co_await link.open(self);
  net::tcp_stream& end = link.ends[0];
  co_await when_all(expect_closing(end.receive()), expect_closing(end.receive()),
                    close_soon(self, end));
}

}  // namespace whorl::stress
