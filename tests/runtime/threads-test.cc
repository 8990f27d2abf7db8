#include "doppio/runtime/threads.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

using Threads = Test;

TEST_F(Threads, RunEachTaskOnce) {
  SetNumThreads(3);
  std::vector<int> runs(100);
  detail::ParallelFor(
      10, [&](int64 i) { detail::ParallelFor(10, [&](int64 j) { ++runs[10 * i + j]; }); });
  EXPECT_THAT(runs, testing::Each(1));
}

TEST_F(Threads, ReportTheFirstFailure) {
  const auto task = [](int64 i) {
    if (i % 30 == 29) throw Error("task " + std::to_string(i));
  };
  for (const int32 threads : {1, 4}) {
    SetNumThreads(threads);
    EXPECT_ERROR(detail::ParallelFor(100, task), "task 29");
  }
  EXPECT_ERROR(SetNumThreads(-1), "-1 is not from 0 to");
}

}  // namespace
}  // namespace doppio::test
