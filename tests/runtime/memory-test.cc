#include "doppio/runtime/memory.h"

#include <set>

#include "base/check.h"
#include "cudamatrix/fall-back.h"
#include "runtime/gpu.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Memory = OnBoth;

TEST_P(Memory, RefusesAbsurdSizes) {
  constexpr int32 kMost = std::numeric_limits<int32>::max();
  EXPECT_THROW(CuMatrix<double>(kMost, kMost, kUndefined), OutOfMemoryError);
  EXPECT_THROW(CuMatrix<float>(kMost, 1 << 20, kUndefined), OutOfMemoryError);
}

TEST_P(Memory, ASmallBlockIsReusedButNeverShared) {
  const float* first = CuVector<float>(100).Data();
  const CuVector<float> second(100);
  EXPECT_EQ(second.Data(), first);
  std::set<const float*> distinct;
  std::vector<CuVector<float>> many;
  for (int round = 0; round < 2; ++round) {
    many.clear();
    for (int i = 0; i < 100; ++i) many.emplace_back(100 + i % 2);
  }
  for (const CuVector<float>& v : many) distinct.insert(v.Data());
  EXPECT_EQ(distinct.size(), many.size());
  EXPECT_FALSE(distinct.contains(first));
}

DOPPIO_RUN_ON_BOTH(Memory);

class GpuMemory : public Test {
  void SetUp() override { UseGpu(); }
};

TEST_F(GpuMemory, ExhaustionIsReportedAndSurvived) {
  const size_t bytes = detail::gpu::GetMemoryUsage().total + 1;
  EXPECT_ERROR(detail::Buffer(bytes, detail::Device{}),
               "out of GPU memory: asked for " + std::to_string(bytes) + " bytes, but");
  CuVector<float> v(10);
  v.Add(1);
  EXPECT_EQ(v.Sum(), 10);
}

TEST_F(GpuMemory, ThePoolKeepsWhatItHas) {
  const size_t used = detail::gpu::GetMemoryUsage().used;
  CuMatrix<float>(4096, 4096).Add(1);
  SynchronizeGpu();
  EXPECT_EQ(detail::gpu::GetMemoryUsage().used, used);
  EXPECT_GE(detail::gpu::GetMemoryUsage().reserved, sizeof(float) * 4096 * 4096);
}

TEST_F(GpuMemory, ExhaustionSendsTheWorkToTheCpu) {
  std::vector<bool> was_on_gpu;
  detail::WithCpuFallBack([&] {
    was_on_gpu.push_back(OnGpu(detail::Device{}));
    if (!was_on_gpu.back()) return;
    detail::WithLocation("a file", [] { CuMatrix<float>(1 << 20, 1 << 20); });
  });
  EXPECT_THAT(was_on_gpu, testing::ElementsAre(true, false));
}

}  // namespace
}  // namespace doppio::test
