#pragma once

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace whorl::http {

/// One field of a request or response.
struct header {
  header(std::string field_name, std::string field_value)
      : name{std::move(field_name)}, value{std::move(field_value)} {}

  /// Whether this is its name, in any case.
  [[nodiscard]] bool is(std::string_view other_name) const noexcept;

  /// As they are on the wire.
  std::string name;
  std::string value;
};

/// Headers in their order. Names may repeat, and are compared without regard to case. It is as
/// thread-safe as a vector.
class header_list {
 public:
  header_list() = default;
  header_list(std::initializer_list<header> headers) : headers_{headers} {}

  /// Adds a header at the end. One that is not valid HTTP is refused when the request is sent.
  void add(std::string name, std::string value) {
    headers_.emplace_back(std::move(name), std::move(value));
  }

  /// Removes all the headers of that name.
  void erase(std::string_view name);

  /// The value of the first header of that name, as a view into the list.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view name) const noexcept;

  /// A range of `header`.
  [[nodiscard]] auto begin() const noexcept { return headers_.begin(); }
  [[nodiscard]] auto end() const noexcept { return headers_.end(); }
  [[nodiscard]] std::size_t size() const noexcept { return headers_.size(); }

 private:
  std::vector<header> headers_;
};

}  // namespace whorl::http
