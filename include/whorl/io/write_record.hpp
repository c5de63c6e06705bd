#pragma once

#include <whorl/core/failure.hpp>

#include <atomic>
#include <cstddef>
#include <string_view>

namespace whorl::detail {

/// What a stream remembers of a `write_all` that did not finish. Any thread may use it.
class write_record {
 public:
  /// Notes that `written` bytes went out before `why`, and passes that on.
  failure interrupt(std::size_t written, failure why) noexcept {
    state_.store(written << 1U | static_cast<std::size_t>(written != 0 && why.is_cancellation()));
    return why;
  }

  /// True while a cancelled write has left a part behind, and nobody has asked how much.
  [[nodiscard]] bool refuses_writes() const noexcept { return (state_.load() & 1U) != 0; }

  static failure refusal(std::string_view stream_name);

  std::size_t take() noexcept { return state_.exchange(0) >> 1U; }

 private:
  /// The count, above a bit for `refuses_writes`.
  std::atomic<std::size_t> state_{0};
};

}  // namespace whorl::detail
