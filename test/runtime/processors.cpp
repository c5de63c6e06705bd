#include "runtime/processors.hpp"

#include "support/support.hpp"

#include <sched.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

namespace whorl::test {
namespace {

namespace files = std::filesystem;

/// A temporary folder that poses as the root of a machine.
class fake_root {
 public:
  fake_root(const std::string& mountinfo, const std::string& cgroups) {
    std::string name = files::temp_directory_path() / "whorl-root-XXXXXX";
    REQUIRE(::mkdtemp(name.data()) != nullptr);
    path_ = name;
    put("proc/self/mountinfo",
        "22 1 259:2 / / rw,relatime shared:1 - ext4 /dev/vda rw\n" + mountinfo);
    put("proc/self/cgroup", cgroups);
  }
  ~fake_root() { files::remove_all(path_); }

  void put(const files::path& file, const std::string& line) const {
    files::create_directories((path_ / file).parent_path());
    std::ofstream{path_ / file} << line << '\n';
  }

  void put_v1_quota(const files::path& folder, const std::string& quota) const {
    put(folder / "cpu.cfs_quota_us", quota);
    put(folder / "cpu.cfs_period_us", "100000");
  }

  /// Zero for no quota.
  [[nodiscard]] std::size_t processors() const {
    return detail::cgroup_processors(path_).value_or(0);
  }

 private:
  files::path path_;
};

const std::string unified_mount =
    "35 24 0:30 / /sys/fs/cgroup rw,nosuid,nodev,noexec,relatime shared:9 - cgroup2 cgroup2 "
    "rw,nsdelegate,memory_recursiveprot";

TEST_CASE("the tightest quota of a version 2 cgroup and its parents counts, rounded up") {
  const fake_root root{unified_mount, "0::/system.slice/web:1.service"};
  CHECK(root.processors() == 0);
  root.put("sys/fs/cgroup/system.slice/web:1.service/cpu.max", "max 100000");
  root.put("sys/fs/cgroup/user.slice/cpu.max", "100000 100000");
  CHECK(root.processors() == 0);
  root.put("sys/fs/cgroup/system.slice/cpu.max", "250000 100000");
  CHECK(root.processors() == 3);
  root.put("sys/fs/cgroup/system.slice/web:1.service/cpu.max", "400000 50000");
  CHECK(root.processors() == 3);
  root.put("sys/fs/cgroup/system.slice/web:1.service/cpu.max", "1000 100000");
  CHECK(root.processors() == 1);
}

TEST_CASE("in a cgroup namespace, the quota at the mount point counts if the process is below it") {
  const auto [cgroup, expected] = GENERATE(std::pair{"0::/", 2U}, std::pair{"0::/../other", 0U});
  const fake_root root{unified_mount, cgroup};
  root.put("sys/fs/cgroup/cpu.max", "200000 100000");
  CHECK(root.processors() == expected);
}

TEST_CASE("beside version 2, the version 1 hierarchy that has the cpu controller counts") {
  const fake_root root{
      "26 25 0:23 / /sys/fs/cgroup/unified rw,relatime shared:5 - cgroup2 cgroup2 rw\n"
      "30 25 0:27 / /sys/fs/cgroup/cpuset rw,relatime shared:13 - cgroup cgroup rw,cpuset\n"
      "31 25 0:28 / /sys/fs/cgroup/cpu,cpuacct rw shared:14 master:2 - cgroup cgroup "
      "rw,cpu,cpuacct",
      "5:cpuset:/pinned\n4:cpu,cpuacct:/pods/one\n1:name=systemd:/init.scope\n0::/init.scope"};
  root.put_v1_quota("sys/fs/cgroup/cpu,cpuacct", "-1");
  root.put_v1_quota("sys/fs/cgroup/cpu,cpuacct/pods/one", "-1");
  root.put_v1_quota("sys/fs/cgroup/cpu,cpuacct/pinned", "100000");
  CHECK(root.processors() == 0);
  root.put_v1_quota("sys/fs/cgroup/cpu,cpuacct/pods", "600000");
  CHECK(root.processors() == 6);
}

TEST_CASE("a container that has only its own cgroup mounted finds its quota") {
  const fake_root root{
      R"(396 394 0:21 /machine/web\134x2d1 /my\040groups/cpu ro,relatime - cgroup cgroup rw,cpu)",
      R"(2:cpu:/machine/web\x2d1)"};
  root.put_v1_quota("my groups/cpu", "150000");
  CHECK(root.processors() == 2);
}

TEST_CASE("without /proc there is no quota") {
  CHECK_FALSE(detail::cgroup_processors("/dev/null").has_value());
}

TEST_CASE("the affinity mask limits the processors") {
  std::size_t allowed = 0;
  std::jthread{[&] {
    cpu_set_t only_this{};
    CPU_SET(::sched_getcpu(), &only_this);
    ::sched_setaffinity(0, sizeof only_this, &only_this);
    allowed = detail::allowed_processors();
  }}.join();
  CHECK(allowed == 1);
}

}  // namespace
}  // namespace whorl::test
