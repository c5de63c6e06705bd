// What a runtime asks of its rings, and what it does about their habits.

#include "support/descriptors.hpp"
#include "support/threads.hpp"

#include <linux/io_uring.h>
#include <sys/syscall.h>

namespace whorl::test {
namespace {

/// The descriptor of the process's only ring, or -1.
int only_ring() {
  for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/fd"}) {
    if (std::error_code gone; read_symlink(entry, gone) == "anon_inode:[io_uring]") {
      return std::stoi(entry.path().filename());
    }
  }
  return -1;
}

TEST_CASE("a worker that never sleeps gets the completions that found its ring full") {
  const each_ring ring;
  std::vector<conduit> links(40);
  std::string got(links.size(), '-');
  std::atomic<int> done{0};
  const auto read = [&](std::size_t which) -> task<> {
    co_await links[which].reader.read_some(room_in(got).subspan(which, 1));
    ++done;
  };
  const auto burst = [&]() -> task<> {
    co_await sleep_for(2ms);
    for (const conduit& link : links) {
      detail::expects(::write(link.writer.native_handle(), "x", 1) == 1, "no write");
    }
    co_await yield_until(done, static_cast<int>(links.size()));
  };
  run({.workers = 1}, when_all(when_all(links.size(), read), burst()));
  CHECK(got == std::string(links.size(), 'x'));
}

// The kernel looks a descriptor up when an entry is submitted. A worker that is under way submits
// seldom, so in most of these rounds that comes after the close.
TEST_CASE("a read that is closed before it is submitted takes nothing from another socket") {
  const auto round = []() -> task<bool> {
    conduit link;
    std::optional<conduit> stranger;
    std::string room = "-";
    const auto close = [&]() -> task<> {
      link.reader.close();
      detail::expects(::write(stranger.emplace().writer.native_handle(), "x", 1) == 1, "no write");
      co_return;
    };
    for (int i = 0; i < 500; ++i) {
      co_await checkpoint();
    }
    std::ignore = co_await when_all(as_result(link.reader.read_some(room_in(room))), close());
    co_return room == "-";
  };
  runtime rt{{.workers = 1}};
  for (int i = 0; i < 50; ++i) {
    REQUIRE(rt.block_on(round()));
  }
}

TEST_CASE("the kernel may start only a few threads for a worker") {
  runtime rt{{.workers = 1}};
  if (rt.backend().kind != backend::io_uring) {
    return;
  }
  rt.block_on(sleep_for(1ms));
  // Zeros change nothing, and are replaced by the calling thread's limits.
  std::array<unsigned, 2> limits{};
  const int ring = only_ring();
  const auto ask = [&] {
    return ::syscall(SYS_io_uring_register, ring, IORING_REGISTER_IOWQ_MAX_WORKERS, &limits, 2);
  };
  REQUIRE(rt.submit(ask).get() == 0);
  CHECK(limits == std::array{4U, 4U});
}

TEST_CASE("a worker's sleep is not booked as a wait for the disk, where the kernel allows") {
  constexpr unsigned feature_no_iowait = 1U << 17U;
  constexpr unsigned enter_no_iowait = 1U << 7U;
  io_uring_params offered{};
  const unique_fd probe{static_cast<int>(::syscall(SYS_io_uring_setup, 1, &offered))};
  conduit silent;
  runtime rt{{.workers = 1}};
  if (rt.backend().kind != backend::io_uring) {
    return;
  }
  rt.submit([&] { return silent.reader.receive(); });  // With no I/O, it would sleep on a futex.
  const std::string sleeper = "/proc/self/task/" + std::to_string(rt.submit(::gettid).get());
  // The file gives the number and the arguments of the call in which the thread is blocked.
  std::array<unsigned long, 4> arguments{};
  block_until([&] {
    std::ifstream call{sleeper + "/syscall"};
    long number = 0;
    call >> number >> std::hex >> arguments[0] >> arguments[1] >> arguments[2] >> arguments[3];
    return !call.is_open() || number == SYS_io_uring_enter;
  });
  if (arguments[3] != 0) {  // Some kernels are built without the file.
    CHECK(((arguments[3] & enter_no_iowait) != 0) == ((offered.features & feature_no_iowait) != 0));
  }
}

}  // namespace
}  // namespace whorl::test
