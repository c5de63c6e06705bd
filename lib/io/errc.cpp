#include <whorl/io/errc.hpp>

#include "base/errc_category.hpp"

namespace whorl::io {
namespace {

const char* message_of(errc code) noexcept {
  switch (code) {
    case errc::unexpected_end:
      return "The stream ended early";
    case errc::too_long:
      return "The input is past its limit";
  }
  return nullptr;
}

}  // namespace

std::error_code make_error_code(errc code) noexcept {
  static const detail::errc_category<errc, message_of> category{"whorl.io"};
  return category.code_of(code);
}

}  // namespace whorl::io
