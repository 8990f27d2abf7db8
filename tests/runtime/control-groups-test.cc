#include "runtime/control-groups.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

using ControlGroups = Test;

TEST_F(ControlGroups, OfVersion2GiveTheTightestLimitAbove) {
  EXPECT_EQ(detail::CoresInControlGroups(Dir()), INT32_MAX);
  WriteFile("proc/self/cgroup", "0::/pod/job\n");
  WriteFile("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  WriteFile("sys/fs/cgroup/pod/job/memory.max", "max\n");
  EXPECT_EQ(detail::CoresInControlGroups(Dir()), INT32_MAX);
  EXPECT_EQ(detail::FreeInControlGroups(Dir()), INT64_MAX);
  WriteFile("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  WriteFile("sys/fs/cgroup/cpu.max", "800000 100000\n");
  WriteFile("sys/fs/cgroup/pod/memory.max", "1000\n");
  WriteFile("sys/fs/cgroup/pod/memory.stat", "anon 300\nfile 600\n");
  EXPECT_EQ(detail::CoresInControlGroups(Dir()), 3);
  EXPECT_EQ(detail::FreeInControlGroups(Dir()), 700);
}

TEST_F(ControlGroups, OfVersion1AreFoundByTheirController) {
  WriteFile("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/7\n");
  for (const std::string group : {"", "other/", "docker/7/"}) {
    WriteFile("sys/fs/cgroup/cpu/" + group + "cpu.cfs_period_us", "100000\n");
  }
  WriteFile("sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
  WriteFile("sys/fs/cgroup/cpu/docker/7/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(detail::CoresInControlGroups(Dir()), INT32_MAX);
  WriteFile("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");  // As a container sees its own.
  EXPECT_EQ(detail::CoresInControlGroups(Dir()), 2);
}

}  // namespace
}  // namespace doppio::test
