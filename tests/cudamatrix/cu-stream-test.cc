// Callers' streams, pinned matrices and profilers' ranges.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "support/testing.h"

#if DOPPIO_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

namespace doppio::test {
namespace {

using Pinned = OnBoth;

TEST_EACH_PRECISION(Pinned, CopiesBothWaysInOrder) {
  PinnedMatrix<Real> in(300, 1001, kUndefined);
  PinnedMatrix<Real> out(300, 1001);
  EXPECT_TRUE(out.IsZero(0));
  in.SetRandn();
  CuMatrix<Real> wider(300, 1003);
  CuSubMatrix<Real> a = wider.ColRange(1, 1001);
  in.CopyToMatAsync(&a);
  a.Scale(2);
  out.CopyFromMatAsync(a);
  a.SetZero();
  out.Wait();
  in.Scale(2);
  EXPECT_TRUE(out.Equal(in));
}

TEST_P(Pinned, TakesARepeatedRowAndNothing) {
  const auto row = Parse<CuVector<float>>("[ 1 2 ]");
  PinnedMatrix<float> out(2, 2);
  out.CopyFromMatAsync(CuSubMatrix<float>(row.Data(), 2, 2, 0));
  out.Wait();
  EXPECT_THAT(Elements(out), testing::ElementsAre(1, 2, 1, 2));
  PinnedMatrix<float> empty;
  empty.CopyFromMatAsync(CuMatrix<float>());
  empty.Wait();
  EXPECT_ERROR(out.CopyFromMatAsync(CuMatrix<float>(2, 3)), "CopyFromMatAsync: a is 2x3");
  EXPECT_ERROR(PinnedMatrix<float>(2, 0), "cannot be 2x0");
}

TEST_P(Pinned, MovesWithItsCopyInFlight) {
  CuMatrix<float> a(500, 500);
  a.Set(3);
  PinnedMatrix<float> first(500, 500);
  first.CopyFromMatAsync(a);
  PinnedMatrix<float> second(std::move(first));
  PinnedMatrix<float> third;
  third = std::move(second);
  PinnedMatrix<float> fourth(1, 1);
  fourth.Swap(&third);
  fourth.Wait();
  EXPECT_EQ(fourth.Min(), 3);
  EXPECT_EQ(third.NumRows(), 1);
}

TEST_P(Pinned, FeedsEachReplay) {
  PinnedMatrix<float> in(700, 700);
  PinnedMatrix<float> out(700, 700);
  CuGraph graph([&] {
    CuMatrix<float> a(700, 700, kUndefined);
    in.CopyToMatAsync(&a);
    for (int i = 0; i < 100; ++i) a.Add(1);
    out.CopyFromMatAsync(a);
    EXPECT_ERROR(out.Wait(), "Wait: a CuGraph cannot record");
  });
  for (const float value : {1.0F, 2.0F, 3.0F}) {
    in.Set(value);
    graph.Replay();
    out.Wait();
    EXPECT_EQ(out(699, 699), value + 100);
    EXPECT_EQ(out.Min(), value + 100);
  }
}

DOPPIO_RUN_ON_BOTH(Pinned);

using Streams = Test;

TEST_F(Streams, MeanNothingOnTheHost) {
  const CuStreamScope scope(nullptr);
  const CuRange range("a range");
  EXPECT_EQ(GetCudaStream(), nullptr);
  EXPECT_EQ(CuVector<float>(3).Sum(), 0);
  EXPECT_ERROR(CuGraph([] { const CuStreamScope inner(nullptr); }), "a change of stream");
}

#if DOPPIO_HAVE_CUDA

/// A stream of the caller's that is not ordered with the default one.
class GpuStreams : public Test {
 protected:
  void SetUp() override {
    UseGpu();
    if (IsSkipped() || HasFailure()) return;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), cudaSuccess);
  }
  void TearDown() override {
    if (stream_ != nullptr) cudaStreamDestroy(stream_);
  }

  /// Holds a stream up for long enough that unordered work would overtake it.
  static void Delay(cudaStream_t stream) {
    const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
    ASSERT_EQ(cudaLaunchHostFunc(stream, sleep, nullptr), cudaSuccess);
  }

  cudaStream_t Stream() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

TEST_F(GpuStreams, CallsAreOrderedWithTheCallersWorkAndWithEachOther) {
  constexpr int32 kSide = 600;
  CuMatrix<float> a(kSide, kSide);
  CuMatrix<float> b(kSide, kSide);
  CuGraph add_one([&] { a.Add(1); });
  for (int round = 0; round < 2; ++round) {  // The first also loads the kernels, which waits.
    CUstream_st* usual = GetCudaStream();
    Delay(usual);
    b.Set(2);
    {
      const CuStreamScope scope(Stream());
      EXPECT_EQ(GetCudaStream(), Stream());
      b.Add(1);
      Delay(Stream());
      ASSERT_EQ(cudaMemcpyAsync(a.Data(), b.Data(), a.SizeInBytes(), cudaMemcpyDefault, Stream()),
                cudaSuccess);
      add_one.Replay();
      b.AddMatMat(1, a, kNoTrans, a, kNoTrans, 0);
    }
    EXPECT_EQ(GetCudaStream(), usual);
    EXPECT_EQ(b.Min(), 16 * kSide);
  }
}

TEST_F(GpuStreams, TheHostDoesNotWaitForPinnedCopies) {
  PinnedMatrix<float> host(100, 100);
  CuMatrix<float> a(100, 100);
  a.Set(1);
  const CuStreamScope scope(Stream());
  std::atomic<bool> open = false;
  const auto hold = [](void* flag) {
    for (const Timer timer; !*static_cast<std::atomic<bool>*>(flag) && timer.Elapsed() < 2;) {
    }
  };
  ASSERT_EQ(cudaLaunchHostFunc(Stream(), hold, &open), cudaSuccess);
  host.CopyFromMatAsync(a);
  host.CopyToMatAsync(&a);
  EXPECT_EQ(host.Max(), 0);
  open = true;
  host.Wait();
  EXPECT_EQ(host.Min(), 1);
}

TEST_F(GpuStreams, AGraphRecordsTheCallersOwnWork) {
  CuVector<float> v(8);
  CuGraph graph([&] {
    EXPECT_EQ(cudaMemsetAsync(v.Data(), 0, 4 * sizeof(float), GetCudaStream()), cudaSuccess);
    v.Add(1);
  });
  graph.Replay();
  graph.Replay();
  EXPECT_THAT(Elements(v), testing::ElementsAre(1, 1, 1, 1, 2, 2, 2, 2));
}

TEST_F(GpuStreams, OneThatIsBeingCapturedIsRefused) {
  ASSERT_EQ(cudaStreamBeginCapture(Stream(), cudaStreamCaptureModeRelaxed), cudaSuccess);
  EXPECT_ERROR(const CuStreamScope scope(Stream()), "another library is capturing a graph");
  cudaGraph_t graph = nullptr;
  EXPECT_EQ(cudaStreamEndCapture(Stream(), &graph), cudaSuccess);
  cudaGraphDestroy(graph);
}

/// cudaSetDevice gives the thread another context, and that much can be done with one GPU.
TEST_F(GpuStreams, TheCallerMayTurnToAnotherContextAndKeepsIt) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto call = [&]<class... Args>(const char* name, Args... args) {
    EXPECT_EQ(reinterpret_cast<int (*)(Args...)>(dlsym(driver, name))(args...), 0) << name;
  };
  CuMatrix<float> a(300, 300);
  a.Set(1);
  CuGraph add_one([&] { a.Add(1); });
  void* theirs = nullptr;
  call("cuCtxCreate_v2", &theirs, 0U, 0);
  {
    add_one.Replay();
    CuMatrix<float> b(300, 300);
    b.AddMatMat(1, a, kNoTrans, a, kNoTrans, 1);
    b.AddToDiag(1200);
    EXPECT_EQ(b.Min(), 1200);
    b.Cholesky();
    EXPECT_FLOAT_EQ(Matrix<float>(b)(0, 0), std::sqrt(2400));
  }
  void* current = nullptr;
  call("cuCtxGetCurrent", &current);
  EXPECT_EQ(current, theirs);
  call("cuCtxDestroy_v2", theirs);
}

TEST(Ranges, ReachAProfiler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, in which NVTX has not started.
  const auto run = [] {
    const fs::path printer =
        fs::read_symlink("/proc/self/exe").replace_filename(DOPPIO_RANGE_PRINTER);
    setenv("NVTX_INJECTION64_PATH", printer.c_str(), 1);
    CuMatrix<float> a(2, 2, kUndefined);
    {
      const CuRange range("step");
      a.Set(1);
      a.Sigmoid(a);
    }
    std::_Exit(0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "<step <Set > <Sigmoid > > ");
}

#endif

}  // namespace
}  // namespace doppio::test
