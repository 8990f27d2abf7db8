#include "doppio/nnet/online-preconditioner.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

using Preconditioner = OnBothWithReference;

/// `expected` is gamma, the count of refreshes, rho, and then d.
void CheckState(const std::vector<double>& expected, float gamma,
                const OnlinePreconditioner::State& state) {
  std::vector<double> actual = {gamma, static_cast<double>(state.refreshes), state.rho};
  actual.insert(actual.end(), state.d.begin(), state.d.end());
  ASSERT_EQ(actual.size(), expected.size());
  EXPECT_EQ(actual[1], expected[1]);
  for (size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], 5e-3 * expected[i]) << i;
}

void CheckRun(const std::string& name, const OnlinePreconditioner::Options& options) {
  const std::string stem = Reference("nnet/precon/" + name);
  const Archive inputs = ReadArchive(stem + "-in.ark");
  const Archive outputs = ReadArchive(stem + "-out.ark");
  // With fewer rows than the rank, rounding noise decides part of the basis.
  const bool noisy = name == "few-rows";
  OnlinePreconditioner preconditioner(options);
  for (size_t i = 0; i < inputs.size(); ++i) {
    SCOPED_TRACE(name + " " + inputs[i].first);
    CuMatrix<float> x(inputs[i].second);
    const float gamma = preconditioner.Precondition(&x);
    EXPECT_LE(RelativeError(ToHost(x), outputs[i].second), noisy ? 3e-2 : 1e-4);
    if (noisy || name == "dim1") continue;
    CheckState(ReadNumberLines(stem + "-state.txt")[i], gamma, preconditioner.GetState());
  }
}

TEST_P(Preconditioner, MatchesKaldi) {
  CheckRun("typical", {8, 4, 2000, 4});
  CheckRun("wide", {10, 1, 500, 4});
  CheckRun("full-rank", {80, 4, 2000, 4});
  CheckRun("zeros", {5, 1, 2000, 4});
  CheckRun("ill", {6, 1, 2000, 4});
  CheckRun("jump", {6, 1, 2000, 4});
  CheckRun("short-history", {4, 2, 10, 1});
  CheckRun("few-rows", {12, 1, 2000, 4});
  CheckRun("dim1", {4, 1, 2000, 4});
}

DOPPIO_RUN_ON_BOTH(Preconditioner);

TEST(PreconditionerInput, IsChecked) {
  EXPECT_ERROR(OnlinePreconditioner({0, 1, 2000, 4}), "rank is 0");
  OnlinePreconditioner preconditioner({});
  CuMatrix<float> x(4, 3);
  CuMatrix<float> wider(4, 5);
  preconditioner.Precondition(&x);
  EXPECT_ERROR(preconditioner.Precondition(&wider), "x has 5 columns but earlier ones had 3");
  x(1, 1) = NAN;
  preconditioner.Precondition(&x);
  EXPECT_THROW(preconditioner.GetState(), DivergenceError);
}

TEST(PreconditionerBasis, DegenerateRowsAreReplaced) {
  const detail::FisherSpectrum spectrum = detail::InitialSpectrum(4, 5, 4);
  auto v = Parse<Matrix<float>>("[ 1 2 3 4 5; 2 4 6 8 10; 0 0 0 0 0; nan 1 1 1 1 ]");
  detail::Orthonormalize(spectrum, &v);
  Matrix<float> gram(4, 4);
  gram.AddMatMat(1, v, kNoTrans, v, kTrans, 0);
  EXPECT_TRUE(detail::IsOrthonormal(spectrum, gram));
  EXPECT_FLOAT_EQ(v(0, 4) / v(0, 0), 5);
}

}  // namespace
}  // namespace doppio::test
