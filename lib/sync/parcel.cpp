#include <whorl/sync/parcel.hpp>

#include <new>

namespace whorl::detail {

failure explain(delivery refusal) noexcept {
  if (refusal != delivery::out_of_memory) {
    return {std::errc::broken_pipe, "send on a closed channel"};
  }
  try {
    throw std::bad_alloc{};
  } catch (const std::bad_alloc&) {
    return failure::current_exception();
  }
}

}  // namespace whorl::detail
