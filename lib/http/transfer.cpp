#include "http/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace whorl::detail {
namespace {

/// How far a transfer may run ahead of a task that reads it as a stream.
constexpr std::size_t body_window = std::size_t{64} << 10U;

// Interim responses and trailers count too. Listing headers takes libcurl quadratic time.
constexpr std::size_t max_header_lines = 1000;
constexpr std::size_t max_header_bytes = std::size_t{256} << 10U;

/// How much memory is set aside on the server's word alone.
constexpr std::size_t max_reserved_size = std::size_t{64} << 20U;

void assign(event& flag, bool holds) noexcept {
  holds ? flag.set() : flag.reset();
}

failure body_too_large(const http_hop& hop) {
  return hop.failed(http::errc::body_too_large,
                    fmt::format("the limit is {} bytes", hop.max_whole_size));
}

}  // namespace

http_transfer::http_transfer(http_hop hop, const http_route& route,
                             const http::client_options& options, body_mode mode)
    : hop_{std::move(hop)},
      easy_{std::in_place, hop_, route, options},
      goal_{mode == body_mode::whole && !hop_.has_source ? goal::end : goal::head},
      upload_{hop_.has_source ? upload::running : upload::complete} {
  easy_->set(CURLOPT_HEADERFUNCTION, &call<&http_transfer::on_header>);
  easy_->set(CURLOPT_WRITEFUNCTION, &call<&http_transfer::on_body>);
  easy_->set(CURLOPT_READFUNCTION, &call<&http_transfer::on_upload>);
  for (const CURLoption argument : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA}) {
    easy_->set(argument, this);
  }
  announce();
}

template <std::size_t (http_transfer::*Handler)(std::span<char>)>
std::size_t http_transfer::call(char* bytes, std::size_t size, std::size_t count,
                                void* self) noexcept {
  http_transfer& transfer = *static_cast<http_transfer*>(self);
  const std::lock_guard lock{transfer.mutex_};
  try {
    const std::size_t answer = (transfer.*Handler)({bytes, size * count});
    transfer.announce();
    return answer;
  } catch (...) {
    return transfer.refuse(failure::current_exception());
  }
}

std::size_t http_transfer::on_header(std::span<char> line) {
  header_bytes_ += line.size();
  if (++header_lines_ > max_header_lines || header_bytes_ > max_header_bytes) {
    return refuse(
        hop_.failed(http::errc::bad_response, fmt::format("its headers exceed {} lines or {} bytes",
                                                          max_header_lines, max_header_bytes)));
  }
  const std::string_view text{line.data(), line.size()};
  if (!has_had_head_ && (text == "\r\n" || text == "\n")) {
    head_ = easy_->head(hop_.url);
    has_had_head_ = head_.has_value();
    if (head_ && !head_->ok() && upload_ == upload::running) {
      upload_ = upload::refused;
    }
  }
  return line.size();
}

std::size_t http_transfer::on_body(std::span<char> bytes) {
  if (unread() >= body_window && may_pause()) {
    is_body_paused_ = true;
    return CURL_WRITEFUNC_PAUSE;
  }
  std::uint64_t expected = bytes.size();
  if (received_ == 0) {
    expected = std::max(expected, easy_->announced_size().value_or(0));
  }
  if (is_too_large(expected)) {
    return refuse(body_too_large(hop_));
  }
  if (received_ == 0 && goal_ == goal::end) {
    body_.reserve(std::min<std::uint64_t>(expected, max_reserved_size));
  }
  if (read_ >= unread()) {
    body_.erase(0, std::exchange(read_, 0));
  }
  body_.append(bytes.data(), bytes.size());
  received_ += bytes.size();
  return bytes.size();
}

std::size_t http_transfer::on_upload(std::span<char> room) {
  const std::size_t count = piece_.copy(room.data(), room.size(), sent_);
  sent_ += count;
  if (count == 0 && upload_ != upload::complete) {
    is_upload_paused_ = true;
    return CURL_READFUNC_PAUSE;
  }
  return count;
}

std::size_t http_transfer::refuse(failure why) noexcept {
  failure_ = std::move(why);
  return CURL_WRITEFUNC_ERROR;
}

bool http_transfer::is_too_large(std::uint64_t further) const noexcept {
  return received_ + further > hop_.max_streamed_size ||
         (!may_pause() && unread() + further > hop_.max_whole_size);
}

bool http_transfer::may_pause() const noexcept {
  // Nobody reads during an upload, and a server that cannot write may stop reading.
  return goal_ != goal::end && upload_ != upload::running;
}

bool http_transfer::has_reached_goal() const noexcept {
  const bool has_head = head_ && upload_ != upload::running;
  switch (goal_) {
    case goal::head:
      return has_finished_ || has_head;
    case goal::bytes:
      return has_finished_ || unread() != 0;
    case goal::end:
      break;
  }
  return has_finished_ || (has_head && hop_.follows(*head_));
}

void http_transfer::announce() noexcept {
  assign(progress_, has_reached_goal());
  if (hop_.has_source) {
    assign(appetite_, upload_ == upload::running && sent_ == piece_.size());
  }
}

void http_transfer::finish(CURLcode code, std::error_code cause) noexcept {
  {
    const std::lock_guard lock{mutex_};
    try {
      const bool is_in_head = header_lines_ != 0 && !has_had_head_;
      if (!failure_ && !cause && is_in_head && easy_request::means_overflow(code)) {
        failure_ = hop_.failed(http::errc::bad_response, "a header exceeds 100 KiB");
      } else if (!failure_ && code != CURLE_OK) {
        failure_ = hop_.failed(cause ? cause : easy_->cause_of(code), easy_->account_of(code));
      } else if (!failure_ && !has_had_head_) {
        failure_ = hop_.failed(http::errc::connection_lost, "the headers were cut short");
      }
    } catch (...) {
      failure_ = failure::current_exception();
    }
    has_finished_ = true;
    announce();
  }
  easy_.reset();
}

bool http_transfer::aim_at(goal wanted) noexcept {
  const std::lock_guard lock{mutex_};
  goal_ = wanted;
  announce();
  // libcurl 7 does not end a transfer whose upload is paused, even one that it has given up.
  return (upload_ == upload::refused && std::exchange(is_upload_paused_, false)) ||
         ((unread() == 0 || !may_pause()) && std::exchange(is_body_paused_, false));
}

bool http_transfer::supply(std::string piece, bool is_last) noexcept {
  const std::lock_guard lock{mutex_};
  if (is_last) {
    upload_ = upload::complete;
  }
  piece_ = std::move(piece);
  sent_ = 0;
  announce();
  return std::exchange(is_upload_paused_, false);
}

bool http_transfer::has_finished() noexcept {
  const std::lock_guard lock{mutex_};
  return has_finished_;
}

outcome<http::response_head> http_transfer::take_head() {
  const std::lock_guard lock{mutex_};
  if (!head_) {
    return failure_->share();
  }
  return *std::exchange(head_, std::nullopt);
}

outcome<std::string> http_transfer::take_body(std::size_t most) {
  const std::lock_guard lock{mutex_};
  if (failure_ && (unread() == 0 || goal_ == goal::end)) {
    return failure_->share();
  }
  if (is_too_large(0)) {  // It came while the goal was another.
    return body_too_large(hop_);
  }
  if (read_ == 0 && most >= body_.size()) {
    return std::exchange(body_, {});
  }
  std::string taken = body_.substr(read_, most);
  read_ += taken.size();
  return taken;
}

}  // namespace whorl::detail
