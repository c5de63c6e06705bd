#include <whorl/http/response_stream.hpp>

#include <whorl/base/contract.hpp>

#include "http/exchange.hpp"

#include <utility>

namespace whorl::http {

response_stream::response_stream(response_head head,
                                 std::unique_ptr<detail::http_exchange> exchange) noexcept
    : response_head{std::move(head)}, exchange_{std::move(exchange)} {}

response_stream::response_stream(response_stream&& other) noexcept = default;
response_stream& response_stream::operator=(response_stream&& other) noexcept = default;
response_stream::~response_stream() = default;

fallible<std::string> response_stream::receive() {
  return exchange().body(detail::http_transfer::goal::bytes);
}

fallible<std::size_t> response_stream::read_some(std::span<std::byte> room) {
  if (room.empty()) {
    co_return std::size_t{0};
  }
  outcome<std::string> got =
      co_await attempt(exchange().body(detail::http_transfer::goal::bytes, room.size()));
  if (!got) {
    co_return got.take_error();
  }
  co_return got->copy(reinterpret_cast<char*>(room.data()), room.size());
}

fallible<std::string> response_stream::read_all() {
  return exchange().body(detail::http_transfer::goal::end);
}

detail::http_exchange& response_stream::exchange() {
  detail::expects(exchange_ != nullptr, "used a response_stream that is moved from");
  return *exchange_;
}

}  // namespace whorl::http
