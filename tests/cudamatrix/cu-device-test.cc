#include <set>
#include <thread>

#include "doppio/base/log.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Selecting = Test;
using Using = OnBoth;

CuDevice& TheDevice() { return CuDevice::Instantiate(); }

TEST_F(Selecting, FollowsWhatTheMachineHas) {
  EXPECT_ERROR(TheDevice().SelectGpuId("maybe"), "'maybe' is not yes, no, optional or wait");
  TheDevice().SelectGpuId("no");
  EXPECT_FALSE(TheDevice().Enabled());
  if (!WhyNoGpu().empty()) {
    EXPECT_ERROR(TheDevice().SelectGpuId("yes"), "none can be used: " + WhyNoGpu());
    EXPECT_FALSE(TheDevice().SelectAndInitializeGpuIdWithExistingCudaContext(0));
  }
  TheDevice().SelectGpuId("optional");
  EXPECT_EQ(TheDevice().Enabled(), WhyNoGpu().empty());
}

TEST_F(Selecting, TakesTheGpuOnce) {
  UseGpu();
  if (IsSkipped() || HasFailure()) return;
  detail::SetDeviceOnGpu(false);
  const CuMatrix<float> from_before(3, 3);  // Its destructor must still free host memory.
  TheDevice().SelectGpuId("wait");
  EXPECT_TRUE(TheDevice().Enabled());
  EXPECT_ERROR(TheDevice().SelectGpuId("no"), "selected already");
  char name[8] = {};
  TheDevice().DeviceGetName(name, sizeof(name), 0);
  EXPECT_EQ(std::string(name).size(), 7);
}

TEST_F(Selecting, ShortFormatsAreOptInOnTheGpu) {
  UseGpu();
  if (IsSkipped() || HasFailure()) return;
  constexpr int32 kSide = 1536;  // Small products stay in FP32 whatever is allowed.
  Matrix<float> values(kSide, kSide);
  values.SetRandn();
  Matrix<double> exact(kSide, kSide);
  exact.AddMatMat(1, ToHost(values), kNoTrans, ToHost(values), kNoTrans, 0);
  const auto error = [&, a = CuMatrix<float>(values)] {
    CuMatrix<float> product(kSide, kSide);
    product.AddMatMat(1, a, kNoTrans, a, kNoTrans, 0);
    return RelativeError(ToHost(product), exact);
  };
  EXPECT_LT(error(), 1e-6);
  for (const auto enable : {CuDevice::EnableTf32Compute, CuDevice::EnableTensorCores}) {
    enable(true);
    EXPECT_THAT(error(), testing::AllOf(testing::Gt(1e-4), testing::Lt(1e-3)));
    enable(false);
  }
  EXPECT_LT(error(), 1e-6);
}

TEST_P(Using, TheHealthCheckPasses) { EXPECT_NO_THROW(TheDevice().CheckGpuHealth()); }

TEST_P(Using, SrandRepeatsARun) {
  const auto draw = [](unsigned seed) {
    std::srand(seed);
    TheDevice().SeedGpu();
    CuVector<float> v(4);
    v.SetRandn();
    return Elements(v);
  };
  EXPECT_EQ(draw(2), draw(2));
  EXPECT_NE(draw(2), draw(3));
}

TEST_P(Using, DebugStridesVary) {
  EXPECT_FALSE(TheDevice().SetDebugStrideMode(true));
  std::set<int32> strides;
  for (int i = 0; i < 20; ++i) strides.insert(CuMatrix<float>(2, 8).Stride());
  EXPECT_TRUE(TheDevice().SetDebugStrideMode(false));
  EXPECT_GT(strides.size(), 2);
  EXPECT_GE(*strides.begin(), 8);
}

TEST_P(Using, RawMemoryHoldsAMatrix) {
  size_t pitch = 0;
  void* data = TheDevice().MallocPitch(3 * sizeof(float), 5, &pitch);
  CuSubMatrix<float> a(static_cast<float*>(data), 5, 3, static_cast<int32>(pitch / sizeof(float)));
  a.Set(2);
  EXPECT_EQ(a.Sum(), 30);
  TheDevice().Free(data);
  CuSubVector<double> v(static_cast<double*>(TheDevice().Malloc(4 * sizeof(double))), 4);
  v.Set(2);
  EXPECT_EQ(v.Sum(), 8);
  TheDevice().Free(v.Data());
}

TEST_P(Using, TheProfileShowsFromVerboseLevelOne) {
  TheDevice().AccuProfile("some step", CuTimer());
  for (const int32 level : {1, 0}) {
    SetVerboseLevel(level);
    testing::internal::CaptureStderr();
    TheDevice().PrintProfile();
    EXPECT_EQ(testing::internal::GetCapturedStderr().find("some step") != std::string::npos,
              level == 1);
  }
}

TEST_P(Using, ThreadsNeedNoSetUp) {
  std::vector<float> sums(4);
  std::vector<std::thread> threads(4);
  for (int i = 0; i < 4; ++i) {
    threads[i] = std::thread([i, &sums] {
      CuMatrix<float> a(64, 64);
      CuMatrix<float> product(64, 64);
      a.Set(static_cast<float>(i));
      for (int k = 0; k < 10; ++k) product.AddMatMat(1, a, kNoTrans, a, kNoTrans, 1);
      sums[i] = product.Max();
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_THAT(sums, testing::ElementsAre(0, 640, 2560, 5760));
}

DOPPIO_RUN_ON_BOTH(Using);

}  // namespace
}  // namespace doppio::test
