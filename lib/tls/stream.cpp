#include <whorl/tls/stream.hpp>

#include "tls/connection.hpp"

#include <fmt/format.h>

#include <tuple>

namespace whorl::tls {

using detail::tls_access;
using detail::tls_connection;
using detail::tls_engine;

fallible<stream> stream::open(transport_pointer transport, std::string host,
                              client_context context) {
  auto made =
      std::make_shared<tls_connection>(std::move(transport), tls_access::settings_of(context));
  if (!made->with_engine([&](tls_engine& engine) { return engine.become_client_of(host); })) {
    co_return failure{std::errc::invalid_argument,
                      fmt::format("TLS handshake with {} (no certificate can be for {:?})",
                                  made->link.name(), host)};
  }
  co_return co_await attempt(shake_hands(std::move(made)));
}

fallible<stream> stream::open(transport_pointer transport, server_context context) {
  auto made =
      std::make_shared<tls_connection>(std::move(transport), tls_access::settings_of(context));
  made->with_engine(&tls_engine::become_server);
  co_return co_await attempt(shake_hands(std::move(made)));
}

fallible<stream> stream::shake_hands(tls_connection::pointer connection) {
  if (auto shaken = co_await attempt(connection->handshake()); !shaken) {
    co_return shaken.take_error();
  }
  stream opened;
  opened.connection_ = std::move(connection);
  co_return std::move(opened);
}

stream& stream::operator=(stream other) noexcept {
  connection_.swap(other.connection_);
  return *this;
}

stream::~stream() {
  if (connection_) {
    connection_->link.give_up();
  }
}

const tls_connection::pointer& stream::connection() const {
  detail::expects(connection_ != nullptr, "used a TLS stream that is closed or moved from");
  return connection_;
}

detail::tls_transport& stream::any_transport() const {
  return connection()->link.transport();
}

fallible<std::size_t> stream::read_some(std::span<std::byte> room) {
  return tls_connection::read(connection(), room);
}

fallible<> stream::write_all(std::span<const std::byte> bytes) {
  return tls_connection::write(connection(), bytes);
}

std::size_t stream::take_interrupted_write() {
  return connection()->record.take();
}

fallible<> stream::shutdown_write() {
  return tls_connection::shut_down(connection());
}

fallible<> stream::close(clock::duration limit) {
  std::ignore = connection();  // For its check.
  return close_and_destroy(std::move(*this), limit);
}

fallible<> stream::close_and_destroy(stream closing, clock::duration limit) {
  co_return co_await attempt(tls_connection::close(closing.connection_, limit));
}

bool stream::is_resumed() const {
  return connection()->with_engine(&tls_engine::is_resumed);
}

std::string stream::protocol() const {
  return connection()->with_engine(&tls_engine::protocol);
}

std::string stream::server_name() const {
  return connection()->with_engine(&tls_engine::server_name);
}

std::string stream::version() const {
  return connection()->with_engine(&tls_engine::version);
}

std::string stream::peer_subject() const {
  return connection()->with_engine(&tls_engine::peer_subject);
}

std::string stream::name() const {
  return connection()->link.name();
}

}  // namespace whorl::tls
