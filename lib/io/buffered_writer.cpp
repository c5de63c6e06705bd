#include <whorl/io/buffered_writer.hpp>

namespace whorl::detail {

/// Keeps `try_buffer` away for as long as it lives.
class buffered_output::claim {
 public:
  explicit claim(buffered_output& output) noexcept : output_{&output} { add(1); }
  claim(const claim&) = delete;
  claim& operator=(const claim&) = delete;
  ~claim() { add(-1); }

 private:
  void add(int change) noexcept {
    const biased_lock::entrance used = output_->lock_.lock();
    output_->claims_ += change;
    output_->lock_.unlock(used);
  }

  buffered_output* output_;
};

fallible<> buffered_output::write_in_turn(std::span<const std::byte> bytes) {
  const claim waiting{*this};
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
    const std::size_t written = sink_->count_written(wrote, bytes.size());
    co_return record_.interrupt(written, wrote.take_error());
  }
  co_return {};
}

fallible<> buffered_output::drain() {
  if (buffer_.empty()) {
    co_return {};
  }
  auto wrote = co_await attempt(sink_->write(buffer_.bytes()));
  buffer_.consume(sink_->count_written(wrote, buffer_.size()));
  co_return std::move(wrote);
}

fallible<> buffered_output::flush() {
  const claim waiting{*this};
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
