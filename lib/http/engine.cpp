#include "http/engine.hpp"

#include <whorl/core/yield.hpp>
#include <whorl/io/descriptor.hpp>
#include <whorl/scope/race.hpp>
#include <whorl/time/sleep.hpp>

#include <sys/epoll.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <span>
#include <utility>

namespace whorl::detail {
namespace {

/// How many transfers are seen to between two awaits. Each may take tens of microseconds, to
/// connect or to close, during which its worker runs nothing else.
constexpr std::size_t batch = 8;

template <class T>
outcome<> without_value(outcome<T> ended) {
  return ended ? outcome<>{} : ended.take_error();
}

}  // namespace

http_engine::http_engine(sharing connections, std::size_t max_connections)
    : sockets_{checked_fd(::epoll_create1(EPOLL_CLOEXEC), "epoll_create1")},
      multi_{curl_multi_init()} {
  if (!multi_) {
    throw std::system_error{errno, std::generic_category(), "curl_multi_init"};
  }
  const long pipelining = connections == sharing::multiplexed ? CURLPIPE_MULTIPLEX : 0;
  curl_multi_setopt(multi_.get(), CURLMOPT_PIPELINING, pipelining);
  curl_multi_setopt(multi_.get(), CURLMOPT_MAXCONNECTS, static_cast<long>(max_connections));
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETFUNCTION, on_socket);
  curl_multi_setopt(multi_.get(), CURLMOPT_SOCKETDATA, this);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERFUNCTION, on_timer);
  curl_multi_setopt(multi_.get(), CURLMOPT_TIMERDATA, this);
}

void http_engine::start(std::shared_ptr<http_transfer> transfer) noexcept {
  leave(std::move(transfer), &orders::add);
}

void http_engine::resume(std::shared_ptr<http_transfer> transfer) noexcept {
  leave(std::move(transfer), &orders::unpause);
}

void http_engine::abort(std::shared_ptr<http_transfer> transfer) noexcept {
  leave(std::move(transfer), &orders::remove);
  settle_orders();
}

void http_engine::leave(std::shared_ptr<http_transfer> transfer, bool orders::* order) noexcept {
  {
    const std::lock_guard lock{orders_mutex_};
    transfer->pending.*order = true;
    if (!std::exchange(transfer->pending.is_in_line, true)) {
      http_transfer* const before = std::exchange(last_ordered_, transfer.get());
      (first_ordered_ ? before->pending.next : first_ordered_) = std::move(transfer);
    }
  }
  doorbell_.set();
}

bool http_engine::has_orders() noexcept {
  const std::lock_guard lock{orders_mutex_};
  return first_ordered_ != nullptr;
}

void http_engine::settle_orders() noexcept {
  while (has_orders()) {
    const std::optional<mutex::guard> turn = driving_.try_lock();
    if (!turn) {
      return;
    }
    carry_out_orders();
  }
}

fallible<> http_engine::work_until(event& awaited) {
  auto ended = co_await attempt(race(awaited.wait(), drive_until(awaited)));
  co_return without_value(std::move(ended));
}

fallible<> http_engine::drive_until(event& awaited) {
  outcome<mutex::guard> turn = co_await attempt(driving_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  outcome<> waited;
  while (waited && !awaited.is_set()) {
    if (step()) {
      waited = co_await attempt(yield());
    } else if (!awaited.is_set()) {
      auto woken = co_await attempt(
          race(io::wait_readable(sockets_.get()), doorbell_.wait(), sleep_until(deadline_)));
      waited = without_value(std::move(woken));
    }
  }
  turn->release();
  settle_orders();
  co_return std::move(waited);
}

/// Does a batch of what is due, and says whether there may be more.
bool http_engine::step() {
  doorbell_.reset();
  const bool has_more_orders = carry_out_orders();
  if (deadline_ <= clock::now()) {
    deadline_ = clock::time_point::max();
    act(CURL_SOCKET_TIMEOUT, 0);
  }
  std::array<epoll_event, batch> events;
  const int count = std::max(::epoll_wait(sockets_.get(), events.data(), events.size(), 0), 0);
  for (const epoll_event& ready : std::span{events}.first(count)) {
    // A read or write finds an error or the end, and tells more about it than a flag would.
    const auto has = [&](std::uint32_t flag) {
      return (ready.events & (flag | EPOLLERR | EPOLLHUP)) != 0;
    };
    act(ready.data.fd,
        (has(EPOLLIN) ? CURL_CSELECT_IN : 0) | (has(EPOLLOUT) ? CURL_CSELECT_OUT : 0));
  }
  return has_more_orders || count != 0;
}

/// Those of a batch of transfers. Gives whether any are left.
bool http_engine::carry_out_orders() noexcept {
  std::unique_lock lock{orders_mutex_};
  for (std::size_t done = 0; first_ordered_ && done < batch; ++done, lock.lock()) {
    const std::shared_ptr<http_transfer> transfer = std::move(first_ordered_);
    orders given = std::exchange(transfer->pending, {});
    first_ordered_ = std::move(given.next);
    lock.unlock();
    if (given.add) {
      add(transfer);
    }
    if (given.unpause) {
      unpause(transfer);
    }
    if (given.remove) {
      remove(transfer);
    }
  }
  return first_ordered_ != nullptr;
}

void http_engine::add(const std::shared_ptr<http_transfer>& transfer) {
  try {
    transfers_.emplace(transfer->handle(), transfer);
  } catch (const std::bad_alloc&) {
    transfer->finish(CURLE_OUT_OF_MEMORY);
    return;
  }
  if (curl_multi_add_handle(multi_.get(), transfer->handle()) != CURLM_OK) {
    finish(transfer->handle(), CURLE_FAILED_INIT);
  }
}

void http_engine::unpause(const std::shared_ptr<http_transfer>& transfer) {
  if (CURL* const handle = transfer->handle()) {
    if (const CURLcode code = curl_easy_pause(handle, CURLPAUSE_CONT)) {
      finish(handle, code);
    }
  }
}

void http_engine::remove(const std::shared_ptr<http_transfer>& transfer) {
  finish(transfer->handle(), CURLE_ABORTED_BY_CALLBACK);
}

void http_engine::act(curl_socket_t socket, int events) {
  int count = 0;
  const CURLMcode verdict = curl_multi_socket_action(multi_.get(), socket, events, &count);
  while (const CURLMsg* const message = curl_multi_info_read(multi_.get(), &count)) {
    finish(message->easy_handle, message->data.result);
  }
  // Memory or epoll's watches have run out, and libcurl promises nothing more of any transfer.
  while (verdict != CURLM_OK && !transfers_.empty()) {
    finish(transfers_.begin()->first, CURLE_OUT_OF_MEMORY, watch_error_);
  }
}

void http_engine::finish(CURL* handle, CURLcode code, std::error_code cause) {
  if (const auto entry = transfers_.extract(handle)) {
    curl_multi_remove_handle(multi_.get(), handle);
    entry.mapped()->finish(code, cause);
  }
}

int http_engine::on_socket(CURL* /*handle*/, curl_socket_t socket, int wanted, void* self,
                           void* mark) {
  http_engine& engine = *static_cast<http_engine*>(self);
  if (wanted == CURL_POLL_REMOVE) {
    ::epoll_ctl(engine.sockets_.get(), EPOLL_CTL_DEL, socket, nullptr);
    return 0;
  }
  epoll_event interest{.events = ((wanted & CURL_POLL_IN) != 0 ? EPOLLIN : 0U) |
                                 ((wanted & CURL_POLL_OUT) != 0 ? EPOLLOUT : 0U),
                       .data = {.fd = socket}};
  if (mark != nullptr &&
      ::epoll_ctl(engine.sockets_.get(), EPOLL_CTL_MOD, socket, &interest) == 0) {
    return 0;
  }
  curl_multi_assign(engine.multi_.get(), socket, self);
  const int added = ::epoll_ctl(engine.sockets_.get(), EPOLL_CTL_ADD, socket, &interest);
  engine.watch_error_.assign(added < 0 ? errno : 0, std::generic_category());
  return added;
}

int http_engine::on_timer(CURLM* /*multi*/, long milliseconds, void* self) {
  static_cast<http_engine*>(self)->deadline_ =
      milliseconds < 0 ? clock::time_point::max()
                       : clock::now() + std::chrono::milliseconds{milliseconds};
  return 0;
}

}  // namespace whorl::detail
