#include <whorl/io/write.hpp>

namespace whorl::detail {

std::vector<std::byte> join_pieces(std::span<const std::span<const std::byte>> pieces) {
  std::size_t total = 0;
  for (const auto piece : pieces) {
    total += piece.size();
  }
  std::vector<std::byte> joined;
  joined.reserve(total);
  for (const auto piece : pieces) {
    joined.insert(joined.end(), piece.begin(), piece.end());
  }
  return joined;
}

}  // namespace whorl::detail
