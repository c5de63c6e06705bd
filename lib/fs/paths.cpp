#include <whorl/fs/paths.hpp>

#include <whorl/base/unique_fd.hpp>
#include <whorl/core/yield.hpp>

#include "fs/system.hpp"
#include "io/disk_thread.hpp"
#include "io/system_failure.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <memory>

namespace whorl::fs {
namespace {

using std::filesystem::path;

std::error_code error_of(int returned) noexcept {
  return returned < 0 ? detail::last_error() : std::error_code{};
}

/// Runs `call(name, error)` on the pool, and names the operation if that sets `error`.
template <class Call, class T = std::invoke_result_t<Call, const path&, std::error_code&>>
fallible<T> on_path(std::string_view operation, path name, Call call) {
  if (detail::has_nul(name)) {
    co_return detail::refuse_nul(operation, name);
  }
  std::error_code error;
  const auto job = [&]() -> outcome<T> {
    if constexpr (std::is_void_v<T>) {
      call(name, error);
      return {};
    } else {
      return call(name, error);
    }
  };
  auto done = co_await attempt(detail::on_disk_thread(job));
  if (error) {
    co_return detail::failure_of(error, operation, name.native());
  }
  co_return std::move(done);
}

std::optional<file_info> describe_if_cached(const path& name) noexcept {
  const unique_fd place{detail::has_nul(name) ? -1 : detail::open_cached(name, O_PATH | O_CLOEXEC)};
  return place ? detail::describe_cached(place.get()) : std::nullopt;
}

file_info describe_path(const path& name, std::error_code& error) noexcept {
  file_info found;
  error = error_of(detail::describe(AT_FDCWD, name.c_str(), found));
  return found;
}

std::filesystem::file_type type_of_entry(DIR* directory, const dirent& entry) noexcept {
  struct ::stat status{};
  // Some file systems leave the type out of their listings.
  if (entry.d_type != DT_UNKNOWN ||
      ::fstatat(::dirfd(directory), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
    return detail::type_of(DTTOIF(entry.d_type));
  }
  return detail::type_of(status.st_mode);
}

std::vector<directory_entry> read_entries(const path& name, std::error_code& error) {
  std::vector<directory_entry> entries;
  const auto close = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> directory{::opendir(name.c_str())};
  while (directory) {
    errno = 0;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it is safe on a stream that no other thread has.
    const dirent* const entry = ::readdir(directory.get());
    if (entry == nullptr) {
      break;
    }
    if (const std::string_view leaf = entry->d_name; leaf != "." && leaf != "..") {
      entries.push_back({std::string{leaf}, type_of_entry(directory.get(), *entry)});
    }
  }
  error = detail::last_error();
  std::ranges::sort(entries, {}, &directory_entry::name);
  return entries;
}

}  // namespace

fallible<file_info> stat(path path) {
  if (auto going = co_await attempt(checkpoint()); !going) {
    co_return going.take_error();
  }
  if (const std::optional<file_info> cached = describe_if_cached(path)) {
    co_return *cached;
  }
  co_return co_await attempt(on_path("stat", std::move(path), describe_path));
}

fallible<bool> exists(path path) {
  outcome<file_info> found = co_await attempt(stat(std::move(path)));
  const std::error_code error = found ? std::error_code{} : found.error().code();
  if (!found && error != std::errc::no_such_file_or_directory &&
      error != std::errc::not_a_directory) {
    co_return found.take_error();
  }
  co_return found.has_value();
}

fallible<> rename(path from, path to) {
  if (detail::has_nul(from) || detail::has_nul(to)) {
    co_return detail::refuse_nul("rename", detail::has_nul(from) ? from : to);
  }
  const auto job = [&]() -> outcome<> {
    if (const std::error_code error = error_of(::rename(from.c_str(), to.c_str()))) {
      return detail::failure_of(error, "rename", from.native() + " to " + to.native());
    }
    return {};
  };
  co_return co_await attempt(detail::on_disk_thread(job));
}

fallible<> remove(path path) {
  return on_path("remove", std::move(path), [](const auto& name, std::error_code& error) {
    error = error_of(std::remove(name.c_str()));
  });
}

fallible<std::uintmax_t> remove_all(path path) {
  return on_path("remove", std::move(path), [](const auto& name, std::error_code& error) {
    return std::filesystem::remove_all(name, error);
  });
}

fallible<> create_directory(path path) {
  return on_path("create directory", std::move(path), [](const auto& name, std::error_code& error) {
    error = error_of(::mkdir(name.c_str(), ACCESSPERMS));
  });
}

fallible<> create_directories(path path) {
  return on_path("create directory", std::move(path), [](const auto& name, std::error_code& error) {
    std::filesystem::create_directories(name, error);
  });
}

fallible<std::vector<directory_entry>> list_directory(path path) {
  return on_path("list", std::move(path), read_entries);
}

}  // namespace whorl::fs
