// The handler writes the signal's number into the pipe of each set that has it. A signalfd would
// need the signal blocked in every thread, and those are not all ours.
//
// The handler walks the list of subscriptions without a lock, and counts itself in and out. Whoever
// unlinks a subscription waits for that count to be zero before freeing it. All of it is
// sequentially consistent, so a handler is either counted by then or finds the list without it.

#include <whorl/io/signal_set.hpp>

#include "io/raw_pipe.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bitset>
#include <cerrno>
#include <csignal>
#include <mutex>
#include <system_error>
#include <thread>

namespace whorl {
namespace detail {

class signal_subscription {
 public:
  signal_subscription(std::bitset<NSIG> wanted, unique_fd pipe)
      : wanted_{wanted}, pipe_{std::move(pipe)} {
    const std::lock_guard lock{mutex_};
    older_ = newest_.load();
    newest_ = this;
    struct sigaction ours{};
    ours.sa_handler = on_signal;
    ours.sa_flags = SA_RESTART;
    for (int number = 1; number < NSIG; ++number) {
      if (wanted_[number] && uses_[number].sets++ == 0) {
        ::sigaction(number, &ours, &uses_[number].before);
      }
    }
  }
  signal_subscription(const signal_subscription&) = delete;
  signal_subscription& operator=(const signal_subscription&) = delete;

  ~signal_subscription() {
    const std::lock_guard lock{mutex_};
    for (int number = 1; number < NSIG; ++number) {
      if (wanted_[number] && --uses_[number].sets == 0) {
        ::sigaction(number, &uses_[number].before, nullptr);
      }
    }
    std::atomic<signal_subscription*>* link = &newest_;
    while (*link != this) {
      link = &link->load()->older_;
    }
    *link = older_.load();
    while (handlers_running_ != 0) {
      std::this_thread::yield();
    }
  }

 private:
  struct signal_use {
    int sets;
    struct sigaction before;
  };

  static void on_signal(int number) noexcept {
    const int interrupted_errno = errno;
    ++handlers_running_;
    for (const signal_subscription* each = newest_; each != nullptr; each = each->older_) {
      // A forked child shares the pipe, and its signals are not the parent's.
      if (each->wanted_[number] && each->process_ == ::getpid()) {
        const auto note = static_cast<std::byte>(number);
        // If the pipe is full, tens of thousands are waiting already.
        [[maybe_unused]] const ssize_t written = ::write(each->pipe_.get(), &note, 1);
      }
    }
    --handlers_running_;
    errno = interrupted_errno;
  }

  static inline constinit std::mutex mutex_;
  static inline constinit std::array<signal_use, NSIG> uses_{};
  static inline constinit std::atomic<signal_subscription*> newest_{nullptr};
  static inline constinit std::atomic<int> handlers_running_{0};

  std::bitset<NSIG> wanted_;
  unique_fd pipe_;
  pid_t process_ = ::getpid();
  std::atomic<signal_subscription*> older_{nullptr};
};

}  // namespace detail

namespace io {
namespace {

/// The handler of a fault would return to the instruction that faulted.
bool can_be_awaited(int number) noexcept {
  for (const int refused : {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
    if (number == refused) {
      return false;
    }
  }
  return ::sigaction(number, nullptr, nullptr) == 0;
}

}  // namespace

signal_set::signal_set(std::initializer_list<int> signals) {
  std::bitset<NSIG> wanted;
  for (const int number : signals) {
    if (!can_be_awaited(number)) {
      throw std::system_error{std::make_error_code(std::errc::invalid_argument),
                              fmt::format("signal {} cannot be awaited", number)};
    }
    wanted.set(number);
  }
  detail::raw_pipe notes{"a pipe for signals", O_NONBLOCK};
  arrivals_ = descriptor::adopt(std::move(notes.reader), "signals");
  subscription_ = std::make_unique<detail::signal_subscription>(wanted, std::move(notes.writer));
}

signal_set::signal_set(signal_set&& other) noexcept = default;
signal_set::~signal_set() = default;

signal_set& signal_set::operator=(signal_set&& other) noexcept {
  // In this order, so that the handler never writes to a pipe without a reader.
  subscription_ = std::move(other.subscription_);
  arrivals_ = std::move(other.arrivals_);
  return *this;
}

fallible<int> signal_set::wait() {
  std::byte note{};
  outcome<std::size_t> count = co_await attempt(arrivals_.read_some(std::span{&note, 1}));
  if (!count) {
    co_return count.take_error();
  }
  if (*count == 0) {
    co_return failure{std::errc::bad_file_descriptor, "wait for a signal (the set is gone)"};
  }
  co_return static_cast<int>(note);
}

}  // namespace io
}  // namespace whorl
