#include <whorl/io/errc.hpp>

#include <string>

namespace whorl::io {
namespace {

class stream_category final : public std::error_category {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "whorl.io"; }

  [[nodiscard]] std::string message(int code) const override {
    switch (static_cast<errc>(code)) {
      case errc::unexpected_end:
        return "The stream ended early";
      case errc::too_long:
        return "The input is past its limit";
    }
    return "Unknown error";
  }
};

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const stream_category category;
  return {static_cast<int>(code), category};
}

}  // namespace whorl::io
