#pragma once

// One of libcurl's multi handles, driven by the tasks that wait on it.
//
// Whoever holds `driving_` may call libcurl. Each waiting task races its own event against taking
// that lock, so one of them drives all the transfers, and the next takes over when it leaves. No
// thread ever blocks for it. libcurl's sockets are in an epoll set, so the driver waits for three
// things: that one descriptor, libcurl's one deadline, and the doorbell.
//
// Everybody else leaves an order and rings the doorbell. An abort has no task to wait for it, so it
// is carried out on the spot if nobody drives; and whoever stops driving looks for orders once more
// after unlocking, and so finds any that was left while it held the lock.

#include <whorl/base/clock.hpp>
#include <whorl/base/unique_fd.hpp>
#include <whorl/core/fallible.hpp>
#include <whorl/sync/event.hpp>
#include <whorl/sync/mutex.hpp>

#include "http/curl.hpp"
#include "http/transfer.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace whorl::detail {

class http_engine {
 public:
  /// Whether HTTP/2 transfers may share a connection.
  enum class sharing : std::uint8_t { multiplexed, exclusive };

  /// Throws `std::system_error`.
  http_engine(sharing connections, std::size_t max_connections);

  /// Any thread may call these. A transfer that has been started must finish or be aborted before
  /// the engine ends.
  void start(std::shared_ptr<http_transfer> transfer) noexcept;
  void resume(std::shared_ptr<http_transfer> transfer) noexcept;
  void abort(std::shared_ptr<http_transfer> transfer) noexcept;

  /// Keeps the transfers going until one of them sets `awaited`.
  fallible<> work_until(event& awaited);

 private:
  using orders = http_transfer::orders;

  void leave(std::shared_ptr<http_transfer> transfer, bool orders::* order) noexcept;
  [[nodiscard]] bool has_orders() noexcept;
  void settle_orders() noexcept;
  fallible<> drive_until(event& awaited);

  // These need `driving_`.
  bool step();
  bool carry_out_orders() noexcept;
  void add(const std::shared_ptr<http_transfer>& transfer);
  void unpause(const std::shared_ptr<http_transfer>& transfer);
  void remove(const std::shared_ptr<http_transfer>& transfer);
  void act(curl_socket_t socket, int events);
  void finish(CURL* handle, CURLcode code, std::error_code cause = {});
  static int on_socket(CURL* handle, curl_socket_t socket, int wanted, void* self, void* mark);
  static int on_timer(CURLM* multi, long milliseconds, void* self);

  /// Guards the line of transfers that have orders, and each one's `pending`.
  std::mutex orders_mutex_;
  std::shared_ptr<http_transfer> first_ordered_;
  http_transfer* last_ordered_ = nullptr;
  event doorbell_;
  mutex driving_;

  unique_fd sockets_;
  /// Why the last socket could not be added to `sockets_`, if it could not.
  std::error_code watch_error_;
  clock::time_point deadline_ = clock::time_point::max();
  std::unordered_map<CURL*, std::shared_ptr<http_transfer>> transfers_;
  /// Last, since its end may call back.
  multi_handle multi_;
};

}  // namespace whorl::detail
