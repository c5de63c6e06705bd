#include "tls/link.hpp"

#include <whorl/scope/stop_token.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace whorl::detail {

template <class T, class Begin>
fallible<T> tls_link::use(std::string_view operation, Begin begin) {
  task<T> begun;
  if (const std::lock_guard lock{mutex_}; !given_up_.stop_requested()) {
    begun = begin();
  }
  if (begun) {
    outcome<T> ended = co_await attempt(cancel_on(given_up_.get_token(), std::move(begun)));
    if (ended || ended.is_cancellation() || !given_up_.stop_requested()) {
      co_return std::move(ended);
    }
  }
  co_return failure{std::errc::bad_file_descriptor,
                    fmt::format("{} {} (closed during the wait)", operation, name_)};
}

fallible<std::size_t> tls_link::read(std::span<std::byte> room) {
  return use<std::size_t>("read", [this, room] { return transport_->read(room); });
}

fallible<> tls_link::write(byte_queue& bytes) {
  outcome<> wrote =
      co_await attempt(use<void>("write", [&] { return transport_->write(bytes.bytes()); }));
  if (wrote) {
    bytes.consume(bytes.size());
  } else if (const std::lock_guard lock{mutex_}; !given_up_.stop_requested()) {
    // The count may be that of a write from before the handshake.
    bytes.consume(std::min(transport_->take_interrupted_write(), bytes.size()));
  }
  co_return std::move(wrote);
}

fallible<> tls_link::shut_down() {
  return use<void>("shut down", [this] { return transport_->shut_down(); });
}

void tls_link::give_up() noexcept {
  const std::lock_guard lock{mutex_};
  given_up_.request_stop();
}

}  // namespace whorl::detail
