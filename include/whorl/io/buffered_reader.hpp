#pragma once

#include <whorl/base/quantity.hpp>
#include <whorl/core/eager_awaiter.hpp>
#include <whorl/io/byte_queue.hpp>
#include <whorl/io/errc.hpp>
#include <whorl/io/stream.hpp>

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace whorl {
namespace detail {

/// All of `io::buffered_reader` that does not depend on the type of its source.
class buffered_input {
 public:
  /// The limit of a reader that was given none: 1 MiB.
  static constexpr std::size_t default_limit = std::size_t{1} << 20;

  /// Gives the next line without its "\n" or "\r\n", which the last line may lack; nothing at the
  /// end of the stream. Throws `io::errc::too_long` for a line that is longer than the limit.
  auto read_line() noexcept {
    return eagerly<piece, extent>([this](extent& line) { return is_free() && take_line(0, line); },
                                  [this] { return wait_for_line(); });
  }

  /// Gives all up to and including the next `delimiter`, or the rest if the stream ends without
  /// one; nothing at the end. Throws `io::errc::too_long` if more than the limit comes before the
  /// delimiter, and `usage_error` if that is empty.
  auto read_until(std::string_view delimiter) {
    expects(!delimiter.empty(), "read_until needs a delimiter that is not empty");
    return eagerly<piece, extent>(
        [this, delimiter](extent& found) { return is_free() && take_until(delimiter, 0, found); },
        [this, delimiter] { return wait_for_delimiter(delimiter); });
  }

  /// Fills `into`, whatever the limit. Throws `io::errc::unexpected_end` if the stream is too
  /// short.
  auto read_exact(std::span<std::byte> into) noexcept {
    return eagerly<void>(
        [this, into](auto& /*nothing*/) {
          return is_free() && buffer_.size() >= into.size() && buffer_.take(into) == into.size();
        },
        [this, into] { return wait_for_exactly(into); });
  }

  /// Gives what is buffered, or else what one read of the source brings; 0 at the end.
  auto read_some(std::span<std::byte> into) noexcept {
    return eagerly<std::size_t>(
        [this, into](std::size_t& count) { return is_free() && (count = buffer_.take(into)) != 0; },
        [this, into] { return wait_for_some(into); });
  }

  /// Waits for a byte or for the end, consumes nothing, and gives true at the end.
  auto at_end() noexcept {
    return eagerly<bool>([this](bool& /*still false*/) { return is_free() && !buffer_.empty(); },
                         [this] { return wait_for_any(); });
  }

  /// What has been read from the source and not yet handed out.
  [[nodiscard]] std::string_view buffered() const noexcept { return buffer_.text(); }

  /// Drops the first `count` bytes of that. Throws `usage_error` if there are fewer.
  void consume(std::size_t count) {
    expects(count <= buffer_.size(), "consumed more than a buffered_reader holds");
    buffer_.consume(count);
  }

  /// The name of the source.
  [[nodiscard]] virtual std::string name() const = 0;

 protected:
  explicit buffered_input(std::size_t limit) noexcept : limit_{limit} {}
  buffered_input(buffered_input&& idle) noexcept
      : buffer_{std::move(idle.buffer_)}, limit_{idle.limit_} {}
  ~buffered_input() = default;

  virtual task<std::size_t> read_source(std::span<std::byte> into) = 0;

 private:
  using piece = std::optional<std::string_view>;
  class sole_reader;

  /// What has been found in the buffer. A view would be stored in two halves and at once loaded
  /// whole, which stalls the processor for longer than the search takes.
  struct extent {
    explicit operator std::string_view() const noexcept { return {begin, end}; }

    std::string_view::iterator begin;
    std::string_view::iterator end;
  };

  // Relaxed: the flag orders nothing. It only sends a second reader to where it is refused.
  [[nodiscard]] bool is_free() const noexcept { return !waiting_.load(std::memory_order_relaxed); }

  static std::string_view without_return(std::string_view line) noexcept {
    return {line.data(), line.size() - static_cast<std::size_t>(line.ends_with('\r'))};
  }

  // These two look past the first `searched` bytes, and take nothing that is over the limit.
  bool take_line(std::size_t searched, extent& line) noexcept {
    const std::string_view text = buffer_.text();
    const std::size_t end = text.find('\n', searched);
    if (end == std::string_view::npos) [[unlikely]] {
      return false;
    }
    const std::size_t size = without_return({text.begin(), text.begin() + end}).size();
    if (size > limit_) [[unlikely]] {
      return false;
    }
    line = {text.begin(), text.begin() + size};
    buffer_.consume(end + 1);
    return true;
  }
  bool take_until(std::string_view delimiter, std::size_t searched, extent& found) noexcept;

  outcome<piece> take_rest(std::string_view operation);
  [[nodiscard]] failure refuse_length(std::string_view operation) const;

  fallible<std::size_t> fill();
  fallible<piece> wait_for_line();
  fallible<piece> wait_for_delimiter(std::string_view delimiter);
  fallible<> wait_for_exactly(std::span<std::byte> into);
  fallible<std::size_t> wait_for_some(std::span<std::byte> into);
  fallible<bool> wait_for_any();

  byte_queue buffer_;
  std::size_t limit_;
  std::atomic<bool> waiting_{false};
};

}  // namespace detail

namespace io {

/// Reads lines and records from a stream, which it borrows if that is an lvalue and owns if not.
/// Its operations are those of `detail::buffered_input`, above.
///
/// A view that it gives lasts until the next operation, so it serves one task at a time; a second
/// gets `usage_error`. Every operation throws what the source throws. One that fails or is
/// cancelled consumes nothing: the bytes that had arrived are there for the next.
template <readable_stream Source>
class buffered_reader final : public detail::buffered_input {
 public:
  /// `limit` is the length of the longest line or record, without its delimiter. Throws
  /// `usage_error` if that is negative.
  explicit buffered_reader(Source&& source, quantity limit = default_limit)
      : buffered_input{limit}, source_{std::forward<Source>(source)} {}

  /// The stream, for writing to it. Reading from it would skip what is buffered.
  [[nodiscard]] std::remove_reference_t<Source>& source() noexcept { return source_; }

  /// The name of the source.
  [[nodiscard]] std::string name() const override { return detail::name_of(source_); }

 private:
  task<std::size_t> read_source(std::span<std::byte> into) override {
    return whorl::to_task(source_.read_some(into));
  }

  Source source_;
};

template <class Source>
buffered_reader(Source&&, quantity = 0) -> buffered_reader<Source>;

}  // namespace io
}  // namespace whorl
