#include "tls/link.hpp"

#include <whorl/scope/enclosure.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

namespace whorl::detail {

failure tls_link::refusal(std::string_view operation) const {
  return {std::errc::bad_file_descriptor,
          fmt::format("{} {} (closed during the wait)", operation, name_)};
}

template <class T, class Begin>
fallible<T> tls_link::use(std::string_view operation, group*& under_way, Begin begin) {
  enclosure region{"the transport of a TLS stream"};
  task<T> begun;
  if (const std::lock_guard lock{lock_}; !is_given_up_) {
    begun = begin();
    under_way = &region;
  }
  if (!begun) {
    co_return refusal(operation);
  }
  outcome<T> ended = co_await region.run(std::move(begun));
  {
    const std::lock_guard lock{lock_};
    under_way = nullptr;
  }
  if (!ended && region.is_cancelled_from_within()) {
    co_return refusal(operation);
  }
  co_return std::move(ended);
}

fallible<std::size_t> tls_link::read(std::span<std::byte> room) {
  return use<std::size_t>("read", reading_, [this, room] { return transport_->read(room); });
}

fallible<> tls_link::write(byte_queue& bytes) {
  outcome<> wrote = co_await attempt(
      use<void>("write", writing_, [&] { return transport_->write(bytes.bytes()); }));
  if (wrote) {
    bytes.consume(bytes.size());
  } else if (const std::lock_guard lock{lock_}; !is_given_up_) {
    // The count may be that of a write from before the handshake.
    bytes.consume(std::min(transport_->take_interrupted_write(), bytes.size()));
  }
  co_return std::move(wrote);
}

fallible<> tls_link::shut_down() {
  return use<void>("shut down", writing_, [this] { return transport_->shut_down(); });
}

void tls_link::give_up() noexcept {
  const std::lock_guard lock{lock_};
  is_given_up_ = true;
  for (group* const under_way : {reading_, writing_}) {
    if (under_way != nullptr) {
      under_way->cancel();
    }
  }
}

}  // namespace whorl::detail
