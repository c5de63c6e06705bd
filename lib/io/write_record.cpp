#include <whorl/io/write_record.hpp>

#include <fmt/format.h>

namespace whorl::detail {

failure write_record::refusal(std::string_view stream_name) {
  return {
      std::errc::operation_not_permitted,
      fmt::format("write {} (an earlier write was cut short; call take_interrupted_write first)",
                  stream_name)};
}

}  // namespace whorl::detail
