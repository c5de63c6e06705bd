#include <whorl/sync/channel.hpp>

#include <new>

namespace whorl::detail {

result<> result_of(delivery ended) {
  switch (ended) {
    case delivery::accepted:
      return result<>{std::in_place};
    case delivery::full:
      return result<>{std::make_error_code(std::errc::operation_would_block)};
    case delivery::closed:
      return result<>{std::make_error_code(std::errc::broken_pipe)};
    case delivery::out_of_memory:
      break;
  }
  throw std::bad_alloc{};
}

}  // namespace whorl::detail
