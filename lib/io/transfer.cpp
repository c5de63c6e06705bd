#include <whorl/io/transfer.hpp>

#include <whorl/core/group.hpp>
#include <whorl/io/write_record.hpp>
#include <whorl/sched/driver.hpp>

#include "io/open_file.hpp"
#include "io/perform.hpp"

#include <fmt/format.h>

#include <utility>

namespace whorl::detail {
namespace {

/// How errors and task dumps speak of a verb.
struct verb_words {
  std::string_view operation;
  std::string_view awaited;
};

verb_words words_for(verb action) noexcept {
  switch (action) {
    case verb::accept:
      return {"accept", "an incoming connection"};
    case verb::connect:
      return {"connect", "an outgoing connection"};
    case verb::await_readable:
      return {"wait to read", "a descriptor to be readable"};
    case verb::await_writable:
      return {"wait to write", "a descriptor to be writable"};
    default:
      return is_output(action) ? verb_words{"write", "a write"} : verb_words{"read", "a read"};
  }
}

/// The operation that this thread is submitting, until it completes. Then its task need not wait.
constinit thread_local const transfer* transfer_being_started = nullptr;

}  // namespace

transfer::transfer(open_file* file, const io_call& call) noexcept
    : request{call}, holds_file_{file != nullptr}, file_{file} {
  if (holds_file_) {
    file_->hold();
  }
}

void transfer::let_go_of_file() noexcept {
  holds_file_ = false;
  file_->let_go();
}

bool transfer::start(waiter& wait) noexcept {
  if (waiter_ != nullptr) [[unlikely]] {
    // It has the lane, and was woken for this. It may be cancelled, which `submit` would not see.
    current_driver().post(*this);
    return false;
  }
  if (!prepare()) {
    return true;
  }
  waiter_ = &wait;
  using enum open_file::admission;
  const open_file::admission verdict = file_ != nullptr ? file_->admit(*this) : go_ahead;
  if (verdict != go_ahead) [[unlikely]] {
    return verdict == refused;
  }
  transfer_being_started = this;
  driver& io = current_driver();
  request* rest = this;
  if (action == verb::write && is_socket(kind) && !io.does_sends()) {
    const long sent = move_socket_bytes(*this, data);
    result = sent >= 0 ? static_cast<int>(sent) : -errno;
    rest = result != -EAGAIN && result != -EINTR ? complete() : this;
  }
  if (rest != nullptr) {
    io.submit(*rest);
  }
  return std::exchange(transfer_being_started, nullptr) == nullptr;
}

request* transfer::complete() noexcept {
  if (result >= 0) [[likely]] {
    total_ += static_cast<std::size_t>(result);
    if (go_on()) {
      return this;
    }
  }
  transfer* next = file_ != nullptr && takes_lane() ? file_->pass_lane_on(*this) : nullptr;
  // This driver may end before a task of another runtime does, so that task uses one of its own.
  if (next != nullptr && &next->home().at(priority::normal) != &home().at(priority::normal))
      [[unlikely]] {
    std::exchange(next, nullptr)->waiter_->wake_to_retry();
  }
  if (transfer_being_started == this) {
    transfer_being_started = nullptr;
  } else {
    waiter_->wake();
  }
  return next;
}

void transfer::prefetch() const noexcept {
  __builtin_prefetch(file_, 1);
  __builtin_prefetch(waiter_->fiber_, 1);
}

dispatcher& transfer::home() const noexcept {
  return *waiter_->fiber_->parent().inherited().home;
}

bool transfer::retract() noexcept {
  if (had_to_queue_ && file_->try_unqueue(*this)) {
    return true;
  }
  is_retracted_ = true;
  cancel();
  return false;
}

outcome<std::size_t> transfer::conclude() noexcept {
  outcome<std::size_t> ended = total_;
  if (result < 0) [[unlikely]] {
    ended.fail(explain());
  }
  if (holds_file_) {
    let_go_of_file();
  }
  return ended;
}

outcome<> transfer::conclude_without_count() noexcept {
  if (outcome<std::size_t> count = conclude(); !count) {
    return count.take_error();
  }
  return {};
}

failure transfer::explain() const noexcept {
  if (was_stopped() && is_retracted_) {
    return failure::cancellation();
  }
  try {
    if (result == open_file::refused_write) {
      return write_record::refusal(subject());
    }
    std::string what = fmt::format("{} {}", words_for(action).operation, subject());
    if (was_stopped()) {
      return {std::errc::bad_file_descriptor, what + " (closed during the wait)"};
    }
    return {std::error_code{-result, std::generic_category()}, std::move(what)};
  } catch (...) {
    return failure::current_exception();
  }
}

std::string transfer::subject() const {
  return file_ != nullptr ? file_->name() : fmt::format("descriptor {}", fd);
}

std::string_view transfer::activity() const noexcept {
  if (is_socket(kind) && action != verb::accept && action != verb::connect) {
    return is_output(action) ? "a socket write" : "a socket read";
  }
  return words_for(action).awaited;
}

}  // namespace whorl::detail
