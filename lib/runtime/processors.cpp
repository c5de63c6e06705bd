// /proc/self/cgroup says where the process is in each hierarchy, and /proc/self/mountinfo says
// which part of that hierarchy is mounted where. Both are needed: a container without a cgroup
// namespace sees its full path in the first, but has only its own folder mounted.

#include "runtime/processors.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace whorl::detail {
namespace {

using std::filesystem::path;

enum class cgroup_version : bool { v1, v2 };

struct cgroup_mount {
  cgroup_version version;
  /// The cgroup that appears at `mount_point`.
  path subtree;
  path mount_point;
};

bool lists_cpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

/// The kernel writes a space, a tab, a line break or a backslash as three octal digits: "\040".
std::string unescape_mount_field(std::string field) {
  for (std::size_t at = 0; (at = field.find('\\', at)) != std::string::npos; ++at) {
    field.replace(at, 4, 1, static_cast<char>(std::stoi(field.substr(at + 1, 3), nullptr, 8)));
  }
  return field;
}

/// A line is "ID PARENT DEVICE SUBTREE MOUNT-POINT OPTIONS [TAGS...] - TYPE SOURCE SUPER-OPTIONS".
std::optional<cgroup_mount> parse_cpu_mount(const std::string& line) {
  std::istringstream words{line};
  const std::vector<std::string> fields{std::istream_iterator<std::string>{words}, {}};
  const auto dash = std::ranges::find(fields, "-");
  if (dash - fields.begin() < 6 || fields.end() - dash < 3) {
    return std::nullopt;
  }
  const bool is_v2 = dash[1] == "cgroup2";
  if (!is_v2 && !(dash[1] == "cgroup" && lists_cpu(fields.back()))) {
    return std::nullopt;
  }
  return cgroup_mount{is_v2 ? cgroup_version::v2 : cgroup_version::v1,
                      unescape_mount_field(fields[3]), unescape_mount_field(fields[4])};
}

/// A line is "ID:CONTROLLERS:PATH". Version 2 lists no controllers.
std::optional<path> own_cgroup(const path& root, cgroup_version version) {
  std::ifstream lines{root / "proc/self/cgroup"};
  for (std::string id, controllers, place; std::getline(lines, id, ':') &&
                                           std::getline(lines, controllers, ':') &&
                                           std::getline(lines, place);) {
    if (version == cgroup_version::v2 ? controllers.empty() : lists_cpu(controllers)) {
      return place;
    }
  }
  return std::nullopt;
}

/// "No quota" is "max" in version 2, and -1 in version 1.
std::optional<std::size_t> quota_of(const path& folder, cgroup_version version) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (version == cgroup_version::v2) {
    std::ifstream{folder / "cpu.max"} >> quota >> period;
  } else {
    std::ifstream{folder / "cpu.cfs_quota_us"} >> quota;
    std::ifstream{folder / "cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) {
    return std::nullopt;
  }
  return (quota - 1) / period + 1;
}

/// The folders from the mount point down to the process's cgroup; none if that is not below it.
std::vector<path> cgroup_lineage(const path& root, const cgroup_mount& mount) {
  const path below = own_cgroup(root, mount.version).value_or("").lexically_relative(mount.subtree);
  if (below.empty() || *below.begin() == "..") {
    return {};
  }
  std::vector<path> folders{root / mount.mount_point.relative_path()};
  for (const path& name : below) {
    folders.push_back(folders.back() / name);
  }
  return folders;
}

std::size_t affinity_processors() {
  // The call fails if the mask is smaller than the kernel's, which has at most 8,192 bits.
  std::array<cpu_set_t, 8192 / CPU_SETSIZE> mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  return std::max(CPU_COUNT_S(sizeof mask, mask.data()), 1);
}

}  // namespace

std::optional<std::size_t> cgroup_processors(const path& root) {
  std::optional<std::size_t> tightest;
  std::ifstream mounts{root / "proc/self/mountinfo"};
  for (std::string line; std::getline(mounts, line);) {
    const std::optional<cgroup_mount> mount = parse_cpu_mount(line);
    if (!mount) {
      continue;
    }
    for (const path& folder : cgroup_lineage(root, *mount)) {
      if (const std::optional<std::size_t> quota = quota_of(folder, mount->version)) {
        tightest = std::min(*quota, tightest.value_or(*quota));
      }
    }
  }
  return tightest;
}

std::size_t allowed_processors() {
  const std::size_t by_affinity = affinity_processors();
  return std::min(by_affinity, cgroup_processors().value_or(by_affinity));
}

}  // namespace whorl::detail
