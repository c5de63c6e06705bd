#include <whorl/http/client.hpp>

#include <whorl/core/environment.hpp>

#include "http/exchange.hpp"
#include "http/hop.hpp"
#include "http/session.hpp"

#include <utility>

namespace whorl::http {
namespace {

using detail::body_mode;
using shared_session = std::shared_ptr<detail::http_session>;

fallible<response_stream> follow_redirects(shared_session session, request wanted, body_mode mode) {
  if (detail::is_simulated()) {
    co_return detail::cannot_simulate("an HTTP request");  // libcurl opens its own sockets.
  }
  outcome<detail::http_hop> hop = detail::http_hop::first(wanted, session->options());
  if (!hop) {
    co_return hop.take_error();
  }
  for (;;) {
    outcome<detail::http_route> route = co_await attempt(session->route_for(*hop));
    if (!route) {
      co_return route.take_error();
    }
    std::unique_ptr<detail::http_exchange> exchange;
    try {
      exchange = std::make_unique<detail::http_exchange>(session, *hop, *route, mode);
    } catch (const std::system_error& error) {
      co_return hop->failed(error.code(), error.what());
    }
    outcome<response_head> head = co_await attempt(exchange->head(wanted.source));
    if (!head) {
      co_return head.take_error();
    }
    if (!hop->follows(*head)) {
      co_return response_stream{std::move(*head), std::move(exchange)};
    }
    if (outcome<> next = hop->follow(*head); !next) {
      co_return next.take_error();
    }
  }
}

fallible<response> read_whole(fallible<response_stream> opening) {
  outcome<response_stream> stream = co_await attempt(std::move(opening));
  if (!stream) {
    co_return stream.take_error();
  }
  outcome<std::string> body = co_await attempt(stream->read_all());
  if (!body) {
    co_return body.take_error();
  }
  co_return response{std::move(*stream), std::move(*body)};
}

}  // namespace

client::client() : client{client_options{}} {}

client::client(client_options options)
    : session_{std::make_shared<detail::http_session>(std::move(options))} {}

fallible<response> client::send(request wanted) const {
  return read_whole(follow_redirects(session_, std::move(wanted), body_mode::whole));
}

fallible<response> client::get(std::string url, header_list headers) const {
  request wanted{"GET", std::move(url)};
  wanted.headers = std::move(headers);
  return send(std::move(wanted));
}

fallible<response> client::post(std::string url, std::string body, header_list headers) const {
  request wanted{"POST", std::move(url)};
  wanted.body = std::move(body);
  wanted.headers = std::move(headers);
  return send(std::move(wanted));
}

fallible<response_stream> client::open(request wanted) const {
  return follow_redirects(session_, std::move(wanted), body_mode::streamed);
}

fallible<response_stream> client::open(std::string url) const {
  return open(request{"GET", std::move(url)});
}

}  // namespace whorl::http
