#include "io/uring_driver.hpp"

#include "base/timespec.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace whorl::detail {
namespace {

// Any other `user_data` is the address of a request.
constexpr std::uint64_t cancel_tag = 0;
constexpr std::uint64_t watch_tag = 1;

void prepare_file_entry(io_uring_sqe& entry, const request& fresh) noexcept {
  ::io_uring_prep_rw(is_output(fresh.action) ? IORING_OP_WRITE : IORING_OP_READ, &entry, fresh.fd,
                     fresh.data, fresh.length, fresh.offset);
}

}  // namespace

uring_driver::uring_driver(const ring_limits& limits) : limits_{limits} {
  reopen();
}

void uring_driver::reopen() {
  kernel_driver::reopen();
  if (ring_) {
    return;
  }
  ring& made = ring_.emplace(limits_);
  if (limits_.provided_buffers) {
    stocks_ = {provided_buffers::try_make(made, small_block_size, limits_.receive_blocks),
               provided_buffers::try_make(made, large_block_size, limits_.receive_blocks / 2)};
  }
}

void uring_driver::close() noexcept {
  stocks_ = {};
  ring_.reset();
  is_watching_ = false;
  needs_exchange_.store(true, std::memory_order_relaxed);
  kernel_driver::close();
}

std::unique_ptr<driver> uring_driver::make_sibling() const {
  return std::make_unique<uring_driver>(limits_);
}

bool uring_driver::suits_ring(const request& fresh) const noexcept {
  const bool is_stream = is_stream_socket(fresh.kind);
  switch (fresh.action) {
    case verb::receive:
      return is_stream && stock_for(fresh) != nullptr;
    case verb::read:
    case verb::write:
    case verb::write_message:
      // Not at a file's own position: a ring write that meets a full disk part-way gives its count
      // and leaves the position where it was, so the rest would overwrite the start.
      return is_stream || (fresh.kind == medium::file && fresh.offset != io_call::current_position);
    default:
      return false;
  }
}

void uring_driver::start(request& fresh) noexcept {
  if (!suits_ring(fresh)) {
    start_plainly(fresh);
    return;
  }
  io_uring_sqe& entry = queue_entry();
  if (fresh.kind == medium::file) {
    prepare_file_entry(entry, fresh);
  } else {
    prepare_socket_entry(entry, fresh);
  }
  ::io_uring_sqe_set_data(&entry, &fresh);
  fresh.progress = request::stage::in_ring;
  in_ring_.push_back(fresh);
}

void uring_driver::prepare_socket_entry(io_uring_sqe& entry, const request& fresh) noexcept {
  constexpr int send_flags = MSG_NOSIGNAL | MSG_DONTWAIT;
  if (fresh.action == verb::write) {
    ::io_uring_prep_send(&entry, fresh.fd, fresh.data, fresh.length, send_flags);
    return;
  }
  if (fresh.action == verb::write_message) {
    ::io_uring_prep_sendmsg(&entry, fresh.fd, static_cast<const msghdr*>(fresh.data), send_flags);
    return;
  }
  // Not POLL_FIRST: on a busy worker, the next bytes are usually there by the time this goes in.
  ::io_uring_prep_recv(&entry, fresh.fd, fresh.data, fresh.length, 0);
  if (fresh.action == verb::receive) {
    stock_for(fresh)->expect_demand();
    entry.flags |= IOSQE_BUFFER_SELECT;
    entry.buf_group = stock_for(fresh)->group();
  }
}

io_uring_sqe& uring_driver::queue_entry() noexcept {
  io_uring_sqe* entry = ring_->try_queue();
  while (entry == nullptr) [[unlikely]] {
    ring_->enter();
    harvest();  // Some kernels take no entries while completions have no room.
    needs_exchange_.store(true, std::memory_order_relaxed);
    entry = ring_->try_queue();
  }
  return *entry;
}

// The kernel goes through entries in order, and cancels as it goes. So by the time that it meets a
// later request with the same address, this entry is spent.
void uring_driver::abort(request& unwanted) noexcept {
  if (unwanted.progress == request::stage::in_ring) {
    io_uring_sqe& entry = queue_entry();
    ::io_uring_prep_cancel(&entry, &unwanted, 0);
    ::io_uring_sqe_set_data64(&entry, cancel_tag);
  } else {
    kernel_driver::abort(unwanted);
  }
}

void uring_driver::abort_all() noexcept {
  // Any request may leave the list during an `abort`, so this goes round it instead of along it.
  for (std::size_t left = in_flight(); left != 0 && !in_ring_.empty(); --left) {
    request& next = *in_ring_.pop_front();
    in_ring_.push_back(next);
    abort(next);
  }
  kernel_driver::abort_all();
}

bool uring_driver::may_have_news() const noexcept {
  return ring_->needs_entering() || ring_->has_completions() ||
         needs_exchange_.load(std::memory_order_relaxed);
}

void uring_driver::exchange(clock::time_point deadline) noexcept {
  // The event may have been the doorbell's, after which this must not block.
  const bool had_events = !is_watching_ && watched_.collect(false);
  if (!had_events) {
    keep_watch();
  }
  for (const auto& stock : stocks_) {
    if (stock != nullptr) {
      stock->restock();
    }
  }
  if (deadline == at_once || had_events || !settled_.empty()) {
    if (ring_->needs_entering()) {
      ring_->enter();
    }
  } else if (deadline == clock::time_point::max()) {
    ring_->enter_and_wait(nullptr);
  } else {
    const timespec limit = time_until(deadline);
    ring_->enter_and_wait(&limit);
  }
  harvest();
  needs_exchange_.store(!is_watching_, std::memory_order_relaxed);
}

void uring_driver::keep_watch() noexcept {
  if (!is_watching_) {
    io_uring_sqe& entry = queue_entry();
    ::io_uring_prep_poll_add(&entry, watched_.fd(), POLLIN);
    ::io_uring_sqe_set_data64(&entry, watch_tag);
    is_watching_ = true;
  }
}

void uring_driver::harvest() noexcept {
  ring_->for_each_completion([this](const io_uring_cqe& completion) {
    if (completion.user_data == watch_tag) {
      is_watching_ = false;
      watched_.collect(false);
    } else if (completion.user_data != cancel_tag) {
      settle(*static_cast<request*>(::io_uring_cqe_get_data(&completion)), completion);
    }
  });
}

void uring_driver::settle(request& done, const io_uring_cqe& completion) noexcept {
  in_ring_.erase(done);
  if ((completion.flags & IORING_CQE_F_BUFFER) != 0) {
    receive_block block = stock_for(done)->take(
        static_cast<std::uint16_t>(completion.flags >> IORING_CQE_BUFFER_SHIFT));
    if (completion.res > 0) {
      done.data = block.release();
    }
  }
  const bool had_no_block = completion.res == -ENOBUFS && done.action == verb::receive;
  if (had_no_block) [[unlikely]] {
    stock_for(done)->ran_out();
  }
  if (!had_no_block && completion.res != -EAGAIN) [[likely]] {
    settled_.add(done, completion.res);
  } else if (done.is_cancelled()) {
    settled_.add(done, -ECANCELED);  // Its cancel may have gone to the ring, and found nothing.
  } else {
    done.is_drained = false;
    start_plainly(done);
  }
}

}  // namespace whorl::detail
