#include <whorl/io/buffered_writer.hpp>

namespace whorl::detail {

bool buffered_output::try_buffer(std::span<const std::byte> bytes) {
  const auto turn = turn_.try_lock();
  if (!turn || record_.refuses_writes() || bytes.size() > capacity_ - buffer_.size()) {
    return false;
  }
  buffer_.append(bytes);
  return true;
}

fallible<> buffered_output::write_in_turn(std::span<const std::byte> bytes) {
  auto turn = co_await attempt(turn_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  if (record_.refuses_writes()) {
    co_return write_record::refusal(name());
  }
  if (bytes.size() > capacity_ - buffer_.size()) {
    if (auto drained = co_await attempt(drain()); !drained) {
      co_return record_.interrupt(0, drained.take_error());
    }
  }
  if (bytes.size() <= capacity_) {
    buffer_.append(bytes);
  } else if (auto wrote = co_await attempt(sink_->write(bytes)); !wrote) {
    co_return record_.interrupt(sink_->take_interrupted_write(), wrote.take_error());
  }
  co_return {};
}

fallible<> buffered_output::drain() {
  if (buffer_.empty()) {
    co_return {};
  }
  auto wrote = co_await attempt(sink_->write(buffer_.bytes()));
  buffer_.consume(wrote ? buffer_.size() : sink_->take_interrupted_write());
  co_return std::move(wrote);
}

fallible<> buffered_output::flush() {
  auto turn = co_await attempt(turn_.lock());
  if (!turn) {
    co_return turn.take_error();
  }
  co_return co_await attempt(drain());
}

fallible<> buffered_output::shutdown_write() {
  if (auto flushed = co_await attempt(flush()); !flushed) {
    co_return flushed.take_error();
  }
  co_return co_await attempt(sink_->shut_down());
}

}  // namespace whorl::detail
