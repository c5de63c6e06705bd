#include "io/readiness_set.hpp"

#include "io/open_numbers.hpp"
#include "io/perform.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <cerrno>
#include <new>
#include <span>
#include <system_error>
#include <utility>

namespace whorl::detail {
namespace {

constexpr std::uint32_t broken_events = EPOLLERR | EPOLLHUP;
constexpr std::uint32_t input_events = EPOLLIN | EPOLLRDHUP | EPOLLPRI;
constexpr std::uint32_t output_events = EPOLLOUT;
constexpr int most_unheeded_events = 4;

/// Gives zero, or minus the error.
int register_interest(int epoll, int fd, std::uint32_t interest, bool is_probably_known) noexcept {
  epoll_event wanted{.events = interest | EPOLLET, .data = {.fd = fd}};
  const auto [likely, other] = is_probably_known ? std::pair{EPOLL_CTL_MOD, EPOLL_CTL_ADD}
                                                 : std::pair{EPOLL_CTL_ADD, EPOLL_CTL_MOD};
  const bool done =
      ::epoll_ctl(epoll, likely, fd, &wanted) == 0 ||
      ((errno == EEXIST || errno == ENOENT) && ::epoll_ctl(epoll, other, fd, &wanted) == 0);
  return done ? 0 : -errno;
}

}  // namespace

readiness_set::readiness_set(settled_requests& settled) : settled_{&settled} {
  reopen();
}

void readiness_set::reopen() {
  if (fd() >= 0) {
    return;
  }
  unique_fd epoll = checked_fd(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1");
  unique_fd doorbell = checked_fd(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd");
  if (const int error = -register_interest(epoll.get(), doorbell.get(), EPOLLIN, false)) {
    throw std::system_error{error, std::generic_category(), "epoll_ctl"};
  }
  epoll_ = std::move(epoll);
  const std::lock_guard lock{doorbell_mutex_};
  doorbell_ = std::move(doorbell);
}

void readiness_set::close() noexcept {
  entries_ = std::vector<entry>{};
  epoll_ = {};
  const std::lock_guard lock{doorbell_mutex_};
  doorbell_ = {};
}

void readiness_set::ring_doorbell() noexcept {
  const std::lock_guard lock{doorbell_mutex_};
  if (doorbell_.get() >= 0) {
    // Each write is an edge, and the counter has 64 bits, so it is never read.
    ::eventfd_write(doorbell_.get(), 1);
  }
}

void readiness_set::start(request& fresh) noexcept {
  if (const std::optional<int> result = would_block(fresh) ? std::nullopt : perform(fresh)) {
    settled_->add(fresh, *result);
  } else if (const int refusal = watch(fresh)) {
    settled_->add(fresh, refusal);
  }
}

bool readiness_set::would_block(const request& fresh) noexcept {
  // Only TCP has no boundaries at which a read stops short of what there is.
  if (!fresh.is_drained || fresh.kind != medium::tcp ||
      std::cmp_greater_equal(fresh.fd, entries_.size())) {
    return false;
  }
  entry& known = entries_[fresh.fd];
  if (known.identity != fresh.identity || (known.interest & EPOLLIN) == 0) {
    return false;
  }
  known.unheeded_events = 0;
  return !std::exchange(known.has_input, false) && !known.is_irregular;
}

// Registers `events`, and what the requests that wait already need. Gives zero, or minus the error.
int readiness_set::arm(int number, std::uint32_t events) noexcept {
  entry& known = entries_[number];
  const bool is_borrowed = known.identity == 0;
  std::uint32_t interest = known.interest | events | (known.readers.empty() ? 0 : input_events) |
                           (known.writers.empty() ? 0 : output_events);
  if (is_borrowed) {
    // Urgent data satisfies no reader, and would be reported again at each renewal.
    interest = (interest & ~EPOLLPRI) | EPOLLONESHOT;
  }
  if (interest != known.interest) {
    if (const int refusal =
            register_interest(fd(), number, interest, is_borrowed || known.interest != 0)) {
      return refusal;
    }
    known.interest = interest;
  }
  return 0;
}

int readiness_set::watch(request& blocked) noexcept {
  if (std::cmp_greater_equal(blocked.fd, entries_.size())) {
    try {
      entries_.resize(static_cast<std::size_t>(blocked.fd) + 1);
    } catch (const std::bad_alloc&) {
      return -ENOMEM;
    }
  }
  entry& known = entries_[blocked.fd];
  if (known.identity != blocked.identity || blocked.identity == 0) {
    known = {.readers = known.readers, .writers = known.writers, .identity = blocked.identity};
    if (blocked.identity != 0) {
      open_numbers::note(blocked.fd, blocked.identity);
    }
  }
  if (const int refusal =
          arm(blocked.fd, is_output(blocked.action) ? output_events : input_events)) {
    return refusal;
  }
  known.unheeded_events = 0;
  known.waiting_like(blocked).push_back(blocked);
  blocked.progress = request::stage::watched;
  return 0;
}

void readiness_set::abort(request& watched) noexcept {
  entries_[watched.fd].waiting_like(watched).erase(watched);
  settled_->add(watched, -ECANCELED);
}

void readiness_set::abort_all() noexcept {
  for (entry& known : entries_) {
    settle_all(known, -ECANCELED);
  }
}

void readiness_set::settle_all(entry& known, int result) noexcept {
  for (request_list* const waiting : {&known.readers, &known.writers}) {
    while (request* const next = waiting->pop_front()) {
      settled_->add(*next, result);
    }
  }
}

bool readiness_set::collect(bool may_block) noexcept {
  std::array<epoll_event, 256> events;
  const long count = bare_call(SYS_epoll_pwait, fd(), events.data(), events.size(),
                               may_block ? -1 : 0, nullptr, 0);
  for (const epoll_event& event : std::span{events}.first(count > 0 ? count : 0)) {
    if (event.data.fd != doorbell_.get()) {
      handle_event(event.data.fd, event.events);
    }
  }
  return count > 0;
}

void readiness_set::handle_event(int number, std::uint32_t events) noexcept {
  entry& known = entries_[number];
  if (known.readers.empty() && known.writers.empty() &&
      ++known.unheeded_events > most_unheeded_events) {
    if (const std::unique_lock still_open = open_numbers::pin(number, known.identity)) {
      ::epoll_ctl(fd(), EPOLL_CTL_DEL, number, nullptr);
    }
    known = {};
    return;
  }
  if ((events & (input_events | broken_events)) != 0) {
    known.is_irregular |= (events & ~(EPOLLIN | output_events)) != 0;
    // A mere wait for readiness reads nothing, and has no identity.
    known.has_input = known.readers.empty() || known.readers.front()->identity == 0;
    retry(known.readers);
  }
  if ((events & (output_events | broken_events)) != 0) {
    retry(known.writers);
  }
  if ((known.interest & EPOLLONESHOT) != 0) {
    known.interest = 0;
    const bool is_awaited = !known.readers.empty() || !known.writers.empty();
    if (const int refusal = is_awaited ? arm(number, 0) : 0) {
      settle_all(known, refusal);
    }
  }
}

void readiness_set::retry(request_list& waiting) noexcept {
  request_list tried = std::exchange(waiting, {});
  while (request* const next = tried.pop_front()) {
    if (const std::optional<int> result = perform(*next)) {
      settled_->add(*next, *result);
    } else {
      waiting.push_back(*next);
    }
  }
}

}  // namespace whorl::detail
