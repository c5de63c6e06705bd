#include <whorl/runtime/promised.hpp>

namespace whorl::detail {

group& no_group() noexcept {
  struct memberless final : group {
    void member_ended(fiber& /*member*/) noexcept override {}
    bool begin() noexcept override { return true; }
    [[nodiscard]] std::string_view describe() const noexcept override { return "nothing"; }
  };
  static memberless instance;
  return instance;
}

}  // namespace whorl::detail
