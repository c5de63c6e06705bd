#include <whorl/fs/whole_file.hpp>

#include <whorl/fs/file.hpp>
#include <whorl/io/bytes.hpp>

#include "fs/replacement.hpp"
#include "fs/system.hpp"
#include "io/disk_thread.hpp"
#include "io/system_failure.hpp"

namespace whorl::fs {
namespace {

using detail::replacement;

/// Gives false, having done nothing, for a file that cannot be replaced.
outcome<bool> replace_contents(const std::stop_token& stop, const std::filesystem::path& path,
                               std::span<const std::byte> contents) {
  replacement fresh;
  std::error_code error = fresh.aim_at(path);
  if (!error && fresh.target_is_special()) {
    return false;
  }
  error = error ? error : fresh.create(static_cast<mode_t>(file::usual_permissions));
  for (std::size_t at = 0; !error && at < contents.size(); at += replacement::step) {
    if (stop.stop_requested()) {
      return failure::cancellation();
    }
    error =
        fresh.write(at, contents.subspan(at, std::min(replacement::step, contents.size() - at)));
  }
  error = error ? error : fresh.commit(replacement::durability::synced);
  if (error) {
    return detail::failure_of(error, "write", path.native());
  }
  return true;
}

}  // namespace

fallible<> write_file(std::filesystem::path path, std::span<const std::byte> contents) {
  if (detail::has_nul(path)) {
    co_return detail::refuse_nul("write", path);
  }
  const auto job = [&](const std::stop_token& stop) {
    return replace_contents(stop, path, contents);
  };
  auto replaced = co_await attempt(detail::on_disk_thread(job));
  if (!replaced) {
    co_return replaced.take_error();
  }
  if (*replaced) {
    co_return {};
  }
  auto special = co_await attempt(file::open(path, open_mode::write));
  if (!special) {
    co_return special.take_error();
  }
  co_return co_await attempt(special->write_all(contents));
}

fallible<> write_file(std::filesystem::path path, std::string_view contents) {
  return write_file(std::move(path), detail::bytes_of(contents));
}

}  // namespace whorl::fs
