#include <whorl/base/contract.hpp>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace whorl::detail {

void abort_with(std::string_view mistake) noexcept {
  // Not fmt, which may throw or allocate.
  std::fprintf(stderr, "whorl: %.*s\n", static_cast<int>(mistake.size()), mistake.data());
  std::abort();
}

void throw_usage_error(std::string_view mistake) {
  throw usage_error{"whorl: " + std::string{mistake}};
}

}  // namespace whorl::detail
