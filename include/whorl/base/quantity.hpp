#pragma once

#include <whorl/base/contract.hpp>

#include <concepts>
#include <cstddef>
#include <utility>

namespace whorl {

/// A capacity or count as an argument. Any integer converts to it, and a negative one throws
/// `usage_error` where a `std::size_t` would become huge.
class quantity {
 public:
  /// Throws `usage_error` if `value` is negative.
  template <std::integral Integer>
  quantity(Integer value)  // NOLINT(*-explicit-*)
      : value_{static_cast<std::size_t>(value)} {
    detail::expects(std::cmp_greater_equal(value, 0), "a capacity or count is negative");
  }

  operator std::size_t() const noexcept { return value_; }  // NOLINT(*-explicit-*)

 private:
  std::size_t value_;
};

}  // namespace whorl
