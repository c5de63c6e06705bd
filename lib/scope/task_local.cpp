#include <whorl/scope/task_local.hpp>

namespace whorl::detail {

const void* find_local(const void* key) noexcept {
  const environment* const around = current_environment();
  const local_binding* binding = around != nullptr ? around->locals : nullptr;
  while (binding != nullptr && binding->key != key) {
    binding = binding->outer;
  }
  return binding != nullptr ? binding->value : nullptr;
}

}  // namespace whorl::detail
