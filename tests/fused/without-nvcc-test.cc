// The C++ compiler compiles this file, into the same program as fused-test.cc.

#include "fused/functors.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using WithoutNvcc = OnBoth;

TEST_P(WithoutNvcc, RunsOnTheCpuOrSaysWhyNot) {
  CuMatrix<float> x(5, 70);
  CuVector<float> u(70);
  // fused-test.cc makes a call with the same types, which the linker must keep apart.
  const auto call = [&] { fused::Map(Gate{}, &x, x, fused::RowVector(u), x); };
  if (GetParam() == kGpu) {
    EXPECT_ERROR(call(), "fused::Map: a GPU is selected, but nvcc did not compile");
  } else {
    call();
    EXPECT_FLOAT_EQ(x(4, 69), 1 / (1 + std::exp(-1.0F)));
  }
  Matrix<float> host(5, 70);
  fused::Map([](float value) { return value + 2; }, &host, host);
  EXPECT_EQ(host.Sum(), 700);
}

DOPPIO_RUN_ON_BOTH(WithoutNvcc);

}  // namespace
}  // namespace doppio::test
