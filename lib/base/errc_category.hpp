#pragma once

#include <string>
#include <system_error>

namespace whorl::detail {

/// The category of one of whorl's error enumerations. `Describe` gives an enumerator's message, or
/// null for a number that is none.
template <class Errc, const char* (*Describe)(Errc) noexcept>
class errc_category final : public std::error_category {
 public:
  /// `name` is a literal: "whorl.io".
  constexpr explicit errc_category(const char* name) noexcept : name_{name} {}

  [[nodiscard]] std::error_code code_of(Errc error) const noexcept {
    return {static_cast<int>(error), *this};
  }

  [[nodiscard]] const char* name() const noexcept override { return name_; }

  [[nodiscard]] std::string message(int code) const override {
    const char* const text = Describe(static_cast<Errc>(code));
    return text != nullptr ? text : "Unknown error";
  }

 private:
  const char* name_;
};

}  // namespace whorl::detail
