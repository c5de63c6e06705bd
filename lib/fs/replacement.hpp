#pragma once

#include <whorl/base/unique_fd.hpp>

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <system_error>

namespace whorl::detail {

/// A new file that is filled under a temporary name, beside the one that it then replaces in one
/// step. If it is destroyed before that, nothing has changed. Every call may block.
class replacement {
 public:
  /// How much to write between looks at whether to stop.
  static constexpr std::size_t step = std::size_t{1} << 20U;

  replacement() = default;
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement();

  /// Follows symbolic links to the name that is to be replaced, which need not exist.
  [[nodiscard]] std::error_code aim_at(const std::filesystem::path& path);

  /// True for a device, a pipe or a file of the kernel's, which can only be written where it is.
  [[nodiscard]] bool target_is_special() const noexcept { return special_; }

  /// Makes the new file. If there is no old one to take after, it has `mode` less the umask.
  [[nodiscard]] std::error_code create(mode_t mode);

  [[nodiscard]] int fd() const noexcept { return file_.get(); }

  [[nodiscard]] std::error_code write(std::uint64_t offset, std::span<const std::byte> bytes) const;

  enum class durability { cached, synced };

  /// Gives the new file the old one's owner and mode, and its name.
  [[nodiscard]] std::error_code commit(durability wanted);

 private:
  [[nodiscard]] std::filesystem::path directory() const;
  [[nodiscard]] std::error_code sync_directory() const;

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  std::optional<struct ::stat> old_;
  unique_fd file_;
  bool special_ = false;
};

}  // namespace whorl::detail
