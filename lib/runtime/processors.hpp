#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace whorl::detail {

/// The tightest CPU quota of this process's cgroups and their visible ancestors, rounded up to
/// whole processors. It reads `proc/self` and the cgroup mounts below `root`.
std::optional<std::size_t> cgroup_processors(const std::filesystem::path& root = "/");

/// How many processors this thread's affinity mask and the cgroup quota allow: at least one.
std::size_t allowed_processors();

}  // namespace whorl::detail
