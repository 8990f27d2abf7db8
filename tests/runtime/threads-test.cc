#include "doppio/runtime/threads.h"

#include <thread>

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

TEST_F(Threads, RunEachTaskOnceAfterAStall) {
  SetNumThreads(2);
  const auto pause = [](int64 ms) { std::this_thread::sleep_for(std::chrono::milliseconds(ms)); };
  detail::ParallelFor(2, [&](int64 i) { pause(20 * i); });
  std::vector<int> runs(12);
  detail::ParallelFor(12, [&](int64 i) {
    pause(1);
    ++runs[i];
  });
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

TEST_F(Threads, AForkedProcessWorksWithoutItsParents) {
  SetNumThreads(4);
  const Matrix<double> a = Random(400, 400), square = Times(a, a);
  EXPECT_TRUE(PassesInFork([&] {
    SetNumThreads(4);
    EXPECT_TRUE(Times(a, a).Equal(square));
    std::thread([&] { EXPECT_TRUE(Times(a, a).Equal(square)); }).join();
  }));
  EXPECT_EQ(NumThreads(), 4);
}

}  // namespace
}  // namespace doppio::test
