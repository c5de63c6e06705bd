#pragma once

// The ring carries what gains from it: the bytes of stream sockets, batched into one system call,
// and files. The rest goes to the readiness set, which the ring watches as one more descriptor:
//
//   accept, datagrams  One task takes many in a row, and a direct call spares it a turn for each.
//   pipes, terminals   In a ring these raise SIGPIPE, or block inside the submitting call.
//   a send that waits  A ring takes a peer's half-close for readiness, and after enough false
//                      starts gives the send a kernel thread, for as long as the peer cares to.

#include "io/kernel_driver.hpp"
#include "io/provided_buffers.hpp"
#include "io/ring.hpp"

#include <array>
#include <memory>
#include <optional>

namespace whorl::detail {

class uring_driver final : public kernel_driver {
 public:
  /// Throws `std::system_error`.
  explicit uring_driver(const ring_limits& limits);

  void close() noexcept override;
  void reopen() override;
  [[nodiscard]] std::unique_ptr<driver> make_sibling() const override;
  [[nodiscard]] bool does_files() const noexcept override { return true; }

 private:
  [[nodiscard]] bool may_have_news() const noexcept override;
  void exchange(clock::time_point deadline) noexcept override;
  void start(request& fresh) noexcept override;
  void abort(request& unwanted) noexcept override;
  void abort_all() noexcept override;

  [[nodiscard]] bool suits_ring(const request& fresh) const noexcept;
  [[nodiscard]] provided_buffers* stock_for(const request& receive) const noexcept {
    return stocks_[receive.length == small_block_size ? 0 : 1].get();
  }
  void prepare_socket_entry(io_uring_sqe& entry, const request& fresh) noexcept;
  io_uring_sqe& queue_entry() noexcept;
  void harvest() noexcept;
  void settle(request& done, const io_uring_cqe& completion) noexcept;
  void keep_watch() noexcept;

  ring_limits limits_;
  /// Empty while the driver is closed.
  std::optional<ring> ring_;
  /// Of small blocks, and of large. Null on a kernel that has none.
  std::array<std::unique_ptr<provided_buffers>, 2> stocks_;
  request_list in_ring_;
  /// Whether the ring has an entry that completes when the readiness set has events. While the
  /// set has some at each look it is asked directly, which saves a system call.
  bool is_watching_ = false;
  /// The set may have events that the ring will not tell of. A hint, so relaxed.
  std::atomic<bool> needs_exchange_{true};
};

}  // namespace whorl::detail
