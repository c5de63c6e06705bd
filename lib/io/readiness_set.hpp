#pragma once

// Requests that are done by plain system calls, and wait in between on an epoll instance.
//
// A descriptor is registered, edge-triggered, when it first has to wait here, and stays so: steady
// traffic costs no `epoll_ctl`. Its `identity` tells the next file with the same number from it.
// Closing it ends the registration, unless a duplicate is open somewhere; the events that still
// come then only cause a call that finds nothing. One whose task has moved to another worker goes
// on giving events that nobody waits for, and is dropped after a few of those. One that is merely
// awaited has no identity, and may be closed whenever nobody waits, so it is registered for one
// event at a time.

#include <whorl/base/unique_fd.hpp>

#include "io/request_list.hpp"

#include <cstdint>
#include <mutex>
#include <vector>

namespace whorl::detail {

class readiness_set {
 public:
  /// Throws `std::system_error`.
  explicit readiness_set(settled_requests& settled);

  /// With no request watched. Until `reopen`, only `ring_doorbell` may be called.
  void close() noexcept;

  /// Does nothing if the set is open. Throws `std::system_error`.
  void reopen();

  /// Readable while `collect` has something to do.
  [[nodiscard]] int fd() const noexcept { return epoll_.get(); }

  /// Settles the request now, or watches it.
  void start(request& fresh) noexcept;

  /// Settles a watched request, or all of them, with `-ECANCELED`.
  void abort(request& watched) noexcept;
  void abort_all() noexcept;

  /// Goes on with the requests that have become ready, after waiting for an event if `may_block`.
  /// False if there was no event.
  bool collect(bool may_block) noexcept;

  /// Any thread. Makes an event.
  void ring_doorbell() noexcept;

 private:
  /// What is known about one descriptor number.
  struct entry {
    request_list readers;
    request_list writers;
    std::uint64_t identity = 0;
    /// The events that are registered.
    std::uint32_t interest = 0;
    std::uint8_t unheeded_events = 0;
    /// Something has arrived since the last read.
    bool has_input = false;
    /// The end, an error or urgent data has arrived, after which a short read proves nothing.
    bool is_irregular = false;

    request_list& waiting_like(const request& one) noexcept {
      return is_output(one.action) ? writers : readers;
    }
  };

  [[nodiscard]] bool would_block(const request& fresh) noexcept;
  [[nodiscard]] int watch(request& blocked) noexcept;
  [[nodiscard]] int arm(int number, std::uint32_t events) noexcept;
  void settle_all(entry& known, int result) noexcept;
  void handle_event(int number, std::uint32_t events) noexcept;
  void retry(request_list& waiting) noexcept;

  settled_requests* settled_;
  unique_fd epoll_;
  /// Keeps a late ringer from writing to a number that has been closed.
  std::mutex doorbell_mutex_;
  unique_fd doorbell_;
  std::vector<entry> entries_;
};

}  // namespace whorl::detail
