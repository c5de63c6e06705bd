#pragma once

// What a task and libcurl share during one hop: the bytes on their way, in each direction.
//
// The engine's side runs in whichever task drives the engine, and alone touches libcurl. The
// owner's side runs in the task that made the request. A mutex guards all that both see, and is
// never held across a call into libcurl that could call back. `progress` is set under it exactly
// while the owner's goal has been reached, and `appetite` while the upload wants another piece.
//
// A callback that cannot go on pauses the transfer. The owner's step that lets it go on gives
// `true`, and the owner then has the engine resume it.

#include <whorl/core/outcome.hpp>
#include <whorl/sync/event.hpp>

#include "http/easy_request.hpp"
#include "http/hop.hpp"

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace whorl::detail {

enum class body_mode : std::uint8_t { whole, streamed };

class http_transfer {
 public:
  /// What the owner waits for. The end of the transfer reaches any goal.
  enum class goal : std::uint8_t {
    head,   ///< The headers, once the upload is over.
    bytes,  ///< Some of the body.
    end,    ///< All of it, or a redirect to follow.
  };

  /// Throws as `easy_request` does.
  http_transfer(http_hop hop, const http_route& route, const http::client_options& options,
                body_mode mode);

  [[nodiscard]] const http_hop& hop() const noexcept { return hop_; }

  // The engine's side.

  /// Null once the transfer has finished.
  [[nodiscard]] CURL* handle() const noexcept { return easy_ ? easy_->handle() : nullptr; }

  /// Ends the transfer, whose handle must have left the engine.
  void finish(CURLcode code, std::error_code cause = {}) noexcept;

  // The owner's side. Those that give a `bool` say whether the transfer must be resumed.

  event& progress() noexcept { return progress_; }
  event& appetite() noexcept { return appetite_; }

  [[nodiscard]] bool aim_at(goal wanted) noexcept;

  /// Hands over the next piece of the upload. Only the last may be empty.
  [[nodiscard]] bool supply(std::string piece, bool is_last) noexcept;

  [[nodiscard]] bool has_finished() noexcept;

  /// Once the goal is `head` or `end`, and has been reached. Call it once.
  outcome<http::response_head> take_head();

  /// Once the goal is `bytes` or `end`, and has been reached. At most `most` bytes, and none at the
  /// end of the body.
  outcome<std::string> take_body(std::size_t most);

  /// What the engine is to do with this transfer. It is kept here so that an order, and above all
  /// an abort, needs no memory.
  struct orders {
    bool add = false;
    bool unpause = false;
    bool remove = false;
    bool is_in_line = false;
    std::shared_ptr<http_transfer> next;
  };
  orders pending;

 private:
  enum class upload : std::uint8_t {
    running,  ///< The source has more to give.
    complete,
    refused,  ///< The server has answered with an error or a redirect.
  };

  /// How a callback is given to libcurl.
  template <std::size_t (http_transfer::*Handler)(std::span<char>)>
  static std::size_t call(char* bytes, std::size_t size, std::size_t count, void* self) noexcept;

  // These are called with the mutex held.
  std::size_t on_header(std::span<char> line);
  std::size_t on_body(std::span<char> bytes);
  std::size_t on_upload(std::span<char> room);
  std::size_t refuse(failure why) noexcept;
  [[nodiscard]] bool is_too_large(std::uint64_t further) const noexcept;
  [[nodiscard]] bool may_pause() const noexcept;
  [[nodiscard]] std::size_t unread() const noexcept { return body_.size() - read_; }
  [[nodiscard]] bool has_reached_goal() const noexcept;
  void announce() noexcept;

  const http_hop hop_;
  std::optional<easy_request> easy_;

  std::mutex mutex_;
  event progress_;
  event appetite_;
  goal goal_;
  bool has_finished_ = false;
  /// Set before the end by a callback that refuses to go on.
  std::optional<failure> failure_;

  std::size_t header_lines_ = 0;
  std::size_t header_bytes_ = 0;
  std::optional<http::response_head> head_;
  bool has_had_head_ = false;

  /// The owner has had the first `read_` bytes of it.
  std::string body_;
  std::size_t read_ = 0;
  std::uint64_t received_ = 0;
  bool is_body_paused_ = false;

  /// libcurl has had the first `sent_` bytes of it.
  std::string piece_;
  std::size_t sent_ = 0;
  upload upload_;
  bool is_upload_paused_ = false;
};

}  // namespace whorl::detail
