// inside yes|no|optional: checks doppio::kaldi-matrix beside Kaldi's own base library. The argument
// says whether to use a GPU.

#include <dlfcn.h>

#include <cstdlib>
#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <type_traits>

#include "cudamatrix/cu-matrix-lib.h"

static_assert(!std::is_same_v<kaldi::KaldiFatalError, doppio::Error>, "base/ must be Kaldi's");
static_assert(std::is_same_v<kaldi::CuMatrix<float>, doppio::CuMatrix<float>>);

#define EXPECT(condition) \
  if (!(condition)) throw std::runtime_error("line " + std::to_string(__LINE__) + ": " #condition)

/// From kernel.cu: waits for about that many cycles, and then doubles each element.
void DoubleLater(float* data, MatrixDim dim, int64_t cycles);

namespace kaldi {
namespace {

std::string heard;

void Hear(const LogMessageEnvelope& envelope, const char* message) {
  heard += std::to_string(envelope.severity) + " " + message + "\n";
}

void CheckLogging() {
  const LogHandler before = SetLogHandler(Hear);
  const SpMatrix<BaseFloat> zero(2);
  Vector<BaseFloat> x(2);
  SolveQuadraticProblem(zero, x, SolverOptions("nothing"), &x);
  EXPECT(heard.find("-1 SolveQuadraticProblem for nothing") == 0);
  heard.clear();
  CuDevice::Instantiate().AccuProfile("step", CuTimer());
  CuDevice::Instantiate().PrintProfile();
  EXPECT(heard.empty());
  g_kaldi_verbose_level = 1;
  CuDevice::Instantiate().PrintProfile();
  EXPECT(heard.find("0 step: ") == 0);
  g_kaldi_verbose_level = 0;
  SetLogHandler(before);
}

class Switches : public OptionsItf {
 public:
  void Register(const std::string& name, bool* value, const std::string&) override {
    found[name] = value;
  }
  void Register(const std::string&, int32*, const std::string&) override {}
  void Register(const std::string&, uint32*, const std::string&) override {}
  void Register(const std::string&, float*, const std::string&) override {}
  void Register(const std::string&, double*, const std::string&) override {}
  void Register(const std::string&, std::string*, const std::string&) override {}

  std::map<std::string, bool*> found;
};

void CheckOptions() {
  Switches switches;
  OptionsItf* options = &switches;
  CuDevice::RegisterDeviceOptions(options);
  RegisterCuAllocatorOptions(options);
  EXPECT(*switches.found.at("cuda-cache-memory"));
  for (const bool on : {true, false}) {
    CuDevice::EnableTf32Compute(on);
    EXPECT(*switches.found.at("cuda-use-tf32-compute") == on);
  }
}

void CheckSeeds() {
  const auto draw = [](unsigned seed) {
    std::srand(seed);
    Vector<BaseFloat> host(3);
    host.SetRandn();
    CuDevice::Instantiate().SeedGpu();
    CuVector<BaseFloat> mask(3);
    CuRand<BaseFloat>().RandUniform(&mask);
    std::ostringstream text;
    text << host << mask << RandInt(0, 1000000);
    return text.str();
  };
  const std::string first = draw(1);
  EXPECT(draw(2) != first);
  EXPECT(draw(1) == first);
}

void CheckNames() {
  NVTX_RANGE(__func__);
  CuMatrix<BaseFloat> a(2, 3);
  a.Set(2);
  // Kaldi's own functions take doppio's elements, and its files hold doppio's matrices.
  EXPECT(ApproxEqual(Exp(Log(a(0, 0))), a(1, 1)));
  for (const bool binary : {true, false}) {
    std::stringstream file;
    a.Write(file, binary);
    WriteToken(file, binary, "<Next>");
    CuMatrix<BaseFloat> read;
    read.Read(file, binary);
    ExpectToken(file, binary, "<Next>");
    EXPECT(ApproxEqual(read, a));
  }
}

#if HAVE_CUDA == 1
/// As in Kaldi's chain library, a kernel of the caller's comes between Cu calls, with no wait.
void CheckOwnKernel() {
  constexpr int64_t kCycles = 200'000'000;  // Over 50 ms on any GPU.
  CuMatrix<BaseFloat> a(100, 70);
  for (int32 round = 0; round < 100; ++round) {
    a.Set(1);
    DoubleLater(a.Data(), a.Dim(), round == 0 ? kCycles : 10000);
    CU_SAFE_CALL(cudaGetLastError());
    a.Add(1);
    DoubleLater(a.Data(), a.Dim(), 10000);
    EXPECT(a.Sum() == 6 * 7000);
  }
  g_kaldi_verbose_level = 1;
  const CuTimer timer;
  DoubleLater(a.Data(), a.Dim(), kCycles);
  CuDevice::Instantiate().AccuProfile("kernel", timer);
  EXPECT(cudaStreamQuery(cudaStreamPerThread) == cudaSuccess);
  g_kaldi_verbose_level = 0;
}

/// Asked of the driver, since the runtime would itself give the thread a GPU.
bool HasCurrentGpu() {
  void* call = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuCtxGetCurrent");
  void* context = nullptr;
  EXPECT(call != nullptr && reinterpret_cast<int (*)(void**)>(call)(&context) == 0);
  return context != nullptr;
}

void CheckGpu() {
  CheckOwnKernel();
  for (const bool has_own_streams : {false, true}) {
    if (has_own_streams) CuDevice::Instantiate().AllowMultithreading();
    std::thread([] {
      EXPECT(!HasCurrentGpu());
      CuDevice::Instantiate();
      EXPECT(HasCurrentGpu());
      CheckOwnKernel();
    }).join();
  }
  g_cuda_allocator.PrintMemoryUsage();
}
#endif

}  // namespace
}  // namespace kaldi

int main(int argc, char* argv[]) {
  try {
    EXPECT(argc == 2);
    kaldi::CheckOptions();
    kaldi::CuDevice::Instantiate().SelectGpuId(argv[1]);
    kaldi::CheckLogging();
    kaldi::CheckSeeds();
    kaldi::CheckNames();
    const bool is_on_gpu = kaldi::CuDevice::Instantiate().Enabled();
#if HAVE_CUDA == 1
    if (is_on_gpu) kaldi::CheckGpu();
#endif
    std::cout << "It works inside Kaldi, on the " << (is_on_gpu ? "GPU" : "CPU") << ".\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
