#include "http/exchange.hpp"

#include <whorl/scope/race.hpp>

#include <fmt/format.h>

#include <utility>

namespace whorl::detail {
namespace {

/// Takes the piece off what the source owes, if that is known. The server would take the piece that
/// completes a stated size for the end, so that one is given only once the source has ended too.
fallible<std::string> next_piece(const http::body_source& source,
                                 std::optional<std::uint64_t>& owed, const http_hop& hop) {
  outcome<std::string> piece = co_await attempt(source());
  if (!piece || !owed) {
    co_return std::move(piece);
  }
  if (piece->empty() ? *owed != 0 : piece->size() > *owed) {
    co_return hop.failed(http::errc::bad_request,
                         fmt::format("the source gave {} than its size of {} bytes",
                                     piece->empty() ? "less" : "more", *hop.source_size));
  }
  *owed -= piece->size();
  if (*owed == 0 && !piece->empty()) {
    outcome<std::string> end = co_await attempt(next_piece(source, owed, hop));
    if (!end) {
      co_return end.take_error();
    }
  }
  co_return std::move(piece);
}

}  // namespace

http_exchange::http_exchange(std::shared_ptr<http_session> session, const http_hop& hop,
                             const http_route& route, body_mode mode)
    : session_{std::move(session)},
      engine_{session_->engines_for(hop, mode)},
      transfer_{std::make_shared<http_transfer>(hop, route, session_->options(), mode)} {
  // Half the memory of a plain transfer is its read buffer, which older libcurls cannot share. A
  // crowd gains more from a small one than from the fewer reads of a large one.
  if (engine_.is_crowded() && !hop.url.is_https()) {
    curl_easy_setopt(transfer_->handle(), CURLOPT_BUFFERSIZE, 4096L);
  }
  engine_->start(transfer_);
}

http_exchange::~http_exchange() {
  if (!transfer_->has_finished()) {
    engine_->abort(std::move(transfer_));
  }
}

fallible<http::response_head> http_exchange::head(const http::body_source& source) {
  if (transfer_->hop().has_source) {
    auto ended = co_await attempt(race(engine_->work_until(transfer_->progress()), upload(source)));
    if (!ended) {
      co_return ended.take_error();
    }
  }
  outcome<> reached = co_await attempt(engine_->work_until(transfer_->progress()));
  if (!reached) {
    co_return reached.take_error();
  }
  co_return transfer_->take_head();
}

fallible<> http_exchange::upload(const http::body_source& source) {
  std::optional<std::uint64_t> owed = transfer_->hop().source_size;
  for (bool is_last = false; !is_last;) {
    outcome<> wanted = co_await attempt(transfer_->appetite().wait());
    if (!wanted) {
      co_return wanted.take_error();
    }
    outcome<std::string> piece = co_await attempt(next_piece(source, owed, transfer_->hop()));
    if (!piece) {
      co_return piece.take_error();
    }
    is_last = piece->empty() || owed == 0U;
    if (transfer_->supply(std::move(*piece), is_last)) {
      engine_->resume(transfer_);
    }
  }
  co_return {};
}

fallible<std::string> http_exchange::body(http_transfer::goal wanted, std::size_t most) {
  if (transfer_->aim_at(wanted)) {
    engine_->resume(transfer_);
  }
  if (!transfer_->progress().is_set()) {
    outcome<> reached = co_await attempt(engine_->work_until(transfer_->progress()));
    if (!reached) {
      co_return reached.take_error();
    }
  }
  co_return transfer_->take_body(most);
}

}  // namespace whorl::detail
