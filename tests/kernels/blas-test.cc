// OpenBLAS, beside a host program and under its limits.

#include <sys/resource.h>

#include <future>

#include "kernels/cpu/serial-blas.h"
#include "runtime/control-groups.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Blas = Test;

Matrix<double> InverseOf(Matrix<double> a) {
  a.Invert();
  return a;
}

TEST_F(Blas, LeavesTheHostProgramItsThreads) {
  using detail::kernels::cpu::FindInBlas;
  DOPPIO_BLAS(openblas_set_num_threads)(3);
  const int threads = DOPPIO_BLAS(openblas_get_num_threads)();  // A serial build stays at 1.
  const Matrix<double> a = PositiveDefinite(200);
  EXPECT_TRUE(Times(a, InverseOf(a)).IsUnit(1e-9));
  EXPECT_EQ(DOPPIO_BLAS(openblas_get_num_threads)(), threads);
}

TEST_F(Blas, TakesMoreCallersThanItsBuildHasBuffersFor) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "LLVM's OpenMP leaks its table of threads when that grows";
#endif
  const Matrix<double> a = PositiveDefinite(150), inverse = InverseOf(a);
  std::promise<void> start;
  const std::shared_future<void> started = start.get_future();
  std::vector<std::future<bool>> callers(400);
  for (auto& caller : callers) {
    caller = std::async(std::launch::async, [&, started] {
      started.wait();
      return InverseOf(a).Equal(inverse) && Times(a, inverse).IsUnit(1e-9);
    });
  }
  start.set_value();
  for (auto& caller : callers) EXPECT_TRUE(caller.get());
}

TEST_F(Blas, ThrowsWhereItWouldWaitForEverForMemory) {
#ifdef DOPPIO_SANITIZED
  GTEST_SKIP() << "the sanitizer needs all of the address space";
#endif
  const Matrix<double> a = PositiveDefinite(300), square = Times(a, a);
  const auto run_with_memory = [](rlim_t mebibytes, const std::function<void()>& body) {
    EXPECT_TRUE(PassesInFork([&] {
      const rlim_t used = detail::NumberIn("/proc/self/status", "VmSize:").value() << 10;
      const rlimit limit{used + (mebibytes << 20), RLIM_INFINITY};
      setrlimit(RLIMIT_AS, &limit);
      EXPECT_TRUE(PassesInFork(body));  // As under ulimit, the process starts with it.
    }));
  };
  run_with_memory(50, [&] {
    EXPECT_TRUE(Times(a, a).Equal(square));
    EXPECT_ERROR(InverseOf(a), "OpenBLAS needs 140 MiB more");
  });
  run_with_memory(400, [&] { EXPECT_TRUE(Times(a, InverseOf(a)).IsUnit(1e-9)); });
}

}  // namespace
}  // namespace doppio::test
