#include <whorl/io/buffered_reader.hpp>

#include <whorl/core/yield.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace whorl::detail {
namespace {

constexpr std::size_t largest_buffered_read = std::size_t{128} * 1024;

/// With this much to read, going through the buffer would save no calls.
constexpr std::size_t smallest_direct_read = std::size_t{16} * 1024;

}  // namespace

class buffered_input::sole_reader {
 public:
  explicit sole_reader(buffered_input& input) : waiting_{&input.waiting_} {
    expects(!waiting_->exchange(true, std::memory_order_relaxed),
            "two tasks read from one buffered_reader at once; guard it with a whorl::mutex");
  }
  sole_reader(const sole_reader&) = delete;
  sole_reader& operator=(const sole_reader&) = delete;
  ~sole_reader() { waiting_->store(false, std::memory_order_relaxed); }

 private:
  std::atomic<bool>* waiting_;
};

bool buffered_input::take_until(std::string_view delimiter, std::size_t searched,
                                extent& found) noexcept {
  const std::string_view text = buffer_.text();
  if (text.size() < searched + delimiter.size()) {
    return false;
  }
  // Unlike string_view::find, memmem takes linear time whatever the delimiter.
  const auto* const at = static_cast<const char*>(
      ::memmem(text.data() + searched, text.size() - searched, delimiter.data(), delimiter.size()));
  if (at == nullptr || static_cast<std::size_t>(at - text.data()) > limit_) {
    return false;
  }
  const std::size_t size = at - text.data() + delimiter.size();
  found = {text.begin(), text.begin() + size};
  buffer_.consume(size);
  return true;
}

outcome<buffered_input::piece> buffered_input::take_rest(std::string_view operation) {
  const std::string_view rest = buffer_.text();
  if (rest.size() > limit_) {
    return refuse_length(operation);
  }
  buffer_.consume(rest.size());
  return rest.empty() ? piece{} : rest;
}

failure buffered_input::refuse_length(std::string_view operation) const {
  return {io::errc::too_long,
          fmt::format("{} {}: no delimiter within {} bytes", operation, name(), limit_)};
}

fallible<std::size_t> buffered_input::fill() {
  auto got = co_await attempt(read_source(buffer_.read_space(largest_buffered_read)));
  if (got) {
    buffer_.commit(*got);
  }
  co_return std::move(got);
}

fallible<buffered_input::piece> buffered_input::wait_for_line() {
  const sole_reader reading{*this};
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  extent line{};
  for (std::size_t searched = 0; !take_line(searched, line);) {
    if (without_return(buffer_.text()).size() > limit_) {
      co_return refuse_length("read_line");
    }
    searched = buffer_.size();
    auto got = co_await attempt(fill());
    if (!got) {
      co_return got.take_error();
    }
    if (*got == 0) {
      co_return take_rest("read_line");
    }
  }
  co_return piece{line};
}

fallible<buffered_input::piece> buffered_input::wait_for_delimiter(std::string_view delimiter) {
  const sole_reader reading{*this};
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  extent found{};
  for (std::size_t searched = 0; !take_until(delimiter, searched, found);) {
    // The last bytes may be the start of a delimiter.
    searched = buffer_.size() - std::min(buffer_.size(), delimiter.size() - 1);
    if (searched > limit_) {
      co_return refuse_length("read_until");
    }
    auto got = co_await attempt(fill());
    if (!got) {
      co_return got.take_error();
    }
    if (*got == 0) {
      co_return take_rest("read_until");
    }
  }
  co_return piece{found};
}

fallible<> buffered_input::wait_for_exactly(std::span<std::byte> into) {
  const sole_reader reading{*this};
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  for (std::size_t have = buffer_.take(into); have < into.size();) {
    const std::span<std::byte> rest = into.subspan(have);
    const bool direct = rest.size() >= smallest_direct_read;
    task<std::size_t> read = direct ? read_source(rest) : fill();
    auto got = co_await attempt(std::move(read));
    if (!got || *got == 0) {
      buffer_.append(into.first(have));
      if (!got) {
        co_return got.take_error();
      }
      co_return failure{io::errc::unexpected_end,
                        fmt::format("read_exact {}: {} of {} bytes", name(), have, into.size())};
    }
    have += direct ? *got : buffer_.take(rest);
  }
  co_return {};
}

fallible<std::size_t> buffered_input::wait_for_some(std::span<std::byte> into) {
  const sole_reader reading{*this};
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (buffer_.empty() && into.size() >= smallest_direct_read) {
    co_return co_await attempt(read_source(into));
  }
  if (buffer_.empty() && !into.empty()) {
    if (auto got = co_await attempt(fill()); !got) {
      co_return got.take_error();
    }
  }
  co_return buffer_.take(into);
}

fallible<bool> buffered_input::wait_for_any() {
  const sole_reader reading{*this};
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (buffer_.empty()) {
    if (auto got = co_await attempt(fill()); !got) {
      co_return got.take_error();
    }
  }
  const bool has_ended = buffer_.empty();
  co_return has_ended;
}

}  // namespace whorl::detail
