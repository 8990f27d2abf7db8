#include "doppio/nnet/online-preconditioner.h"

#include "kernels/blocks.h"
#include "kernels/training/refresh.h"
#include "nnet/optim/preconditioner.h"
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

TEST_P(Preconditioner, OfOneMinibatchMatchesKaldi) {
  const Archive outputs = ReadArchive(Reference("nnet/precon/wide-batch-out.ark"));
  for (size_t i = 0; const auto& [key, input] : ReadArchive(Reference("nnet/precon/wide-in.ark"))) {
    CuMatrix<float> x(input);
    const CuMatrix<float> squares(2, x.NumRows());
    detail::MinibatchPreconditioner(4).Apply(0, &x, squares);
    x.Scale(std::sqrt(squares.Row(0).Sum() / squares.Row(1).Sum()));
    EXPECT_LE(RelativeError(ToHost(x), outputs[i++].second), 1e-4) << key;
  }
}

DOPPIO_RUN_ON_BOTH(Preconditioner);

TEST(PreconditionerInput, IsChecked) {
  EXPECT_ERROR(OnlinePreconditioner({0, 1, 2000, 4}), "rank is 0");
  OnlinePreconditioner preconditioner({});
  CuMatrix<float> x(4, 3);
  CuMatrix<float> wider(4, 5);
  preconditioner.Precondition(&x);
  EXPECT_ERROR(preconditioner.Precondition(&wider), "x has 5 columns but earlier ones had 3");
}

using Estimate = OnBoth;

TEST_P(Estimate, IsLeftAsItWasByABadBatch) {
  OnlinePreconditioner exposed({3, 2, 2000, 4}), spared({3, 2, 2000, 4});
  for (int call = 0; call < 16; ++call) {
    const CuMatrix<float> good(Random(20, 8));
    CuMatrix<float> bad(good), x(good), y(good);
    bad(4, 4) = call % 3 == 0 ? INFINITY : call % 3 == 1 ? NAN : 1e30F;
    if (call % 3 == 2) {
      EXPECT_THROW(exposed.Precondition(&bad), DivergenceError);
    } else {
      EXPECT_EQ(exposed.Precondition(&bad), 1);
    }
    EXPECT_EQ(Elements(bad.Row(0)), Elements(good.Row(0)));
    EXPECT_EQ(exposed.Precondition(&x), spared.Precondition(&y));
    EXPECT_EQ(Elements(x), Elements(y));
    EXPECT_NE(Elements(x), Elements(good));
  }
}

/// Columns of unequal variance.
Matrix<float> Batch(int32 rows, int32 cols) {
  Matrix<double> x = Random(rows, cols);
  for (int32 c = 0; c < cols; ++c) x.ColRange(c, 1).Scale(1 + c % 9);
  return Matrix<float>(x);
}

TEST_P(Estimate, IsTheSameInAGraphAndWithGammaOnTheDevice) {
  for (const auto [rows, cols] : {std::pair{20, 8}, {512, 1000}, {5, 1}}) {
    for (const int recorded_at : {0, 4}) {
      const OnlinePreconditioner::Options options{20, 3, 2000, 4};
      OnlinePreconditioner waiting(options), queued(options), replayed(options);
      CuMatrix<float> z(rows, cols);
      CuScalar<float> queued_gamma, replayed_gamma;
      CuGraph graph;
      for (int call = 0; call < 26; ++call) {
        SCOPED_TRACE(testing::Message() << cols << " columns, call " << call);
        Matrix<float> batch = Batch(rows, cols);
        if (call % 5 == 0) batch(4, 0) = call % 3 == 0 ? INFINITY : call % 3 == 1 ? NAN : 1e30F;
        CuMatrix<float> x(batch), y(batch);
        z.CopyFromMat(batch);
        float gamma = NAN;
        if (batch(4, 0) != 1e30F) gamma = waiting.Precondition(&x);
        queued.Precondition(&y, &queued_gamma);
        const auto precondition = [&] { replayed.Precondition(&z, &replayed_gamma); };
        if (call == recorded_at) graph.Record(precondition);
        call < recorded_at ? precondition() : graph.Replay();
        EXPECT_THAT(queued_gamma.Value(), testing::NanSensitiveFloatNear(gamma, 0));
        EXPECT_THAT(replayed_gamma.Value(), testing::NanSensitiveFloatNear(gamma, 0));
        const auto same = [](double a, double b) {
          return a == b || (std::isnan(a) && std::isnan(b));
        };
        ASSERT_TRUE(std::ranges::equal(Elements(y), Elements(x), same));
        ASSERT_TRUE(std::ranges::equal(Elements(z), Elements(x), same));
      }
      EXPECT_EQ(replayed.GetState().refreshes, cols == 1 ? 0 : 13);
      EXPECT_TRUE(Bytes(replayed, true) == Bytes(waiting, true));
      std::istringstream saved(Bytes(waiting, false));
      replayed.Read(saved, false);
      EXPECT_ERROR(graph.Replay(), "record it again");
    }
  }
}

OnlinePreconditioner Loaded(const std::string& bytes) {
  std::istringstream in(bytes);
  OnlinePreconditioner preconditioner({});
  preconditioner.Read(in, detail::ReadBinaryMarker(in));
  return preconditioner;
}

TEST_P(Estimate, GoesOnAlikeOnceSavedAndLoaded) {
  for (const int32 cols : {1, 3, 40}) {
    OnlinePreconditioner original({5, 3, 100.1F, 0.3F});
    for (int call = 0; call < 15; ++call) {
      const std::string saved = Bytes(original, /*binary=*/call % 2 == 0);
      OnlinePreconditioner loaded = Loaded(saved);
      EXPECT_EQ(Bytes(loaded, /*binary=*/call % 2 == 0), saved);
      EXPECT_EQ(loaded.GetState().refreshes, original.GetState().refreshes);
      CuMatrix<float> x(Batch(20, cols)), y(x);
      EXPECT_EQ(loaded.Precondition(&x), original.Precondition(&y));
      EXPECT_EQ(Elements(x), Elements(y));
      EXPECT_EQ(Bytes(loaded, true), Bytes(original, true));
    }
  }
}

TEST_P(Estimate, OfFormatVersion1Opens) {
  for (const std::string name : {"preconditioner.txt", "preconditioner.bin"}) {
    OnlinePreconditioner loaded = Loaded(ReadFile(Fixture("stored/1/" + name)));
    EXPECT_EQ(loaded.GetState().refreshes, 11);
    auto x = Parse<CuMatrix<float>>("[ 1 2 3 4; -4 3 -2 1 ]");
    EXPECT_NEAR(loaded.Precondition(&x), 1.144752, 1e-5);
  }
}

TEST(PreconditionerFile, IsChecked) {
  const std::string good = ReadFile(Fixture("stored/1/preconditioner.txt"));
  OnlinePreconditioner kept = Loaded(good);
  const auto read_with = [&](const std::string& old, const std::string& replacement) {
    std::istringstream in(std::string(good).replace(good.find(old), old.size(), replacement));
    kept.Read(in, /*binary=*/false);
  };
  EXPECT_ERROR(read_with("<Version> 1", "<Version> 2"), "the format version 2");
  EXPECT_ERROR(read_with("<Rank> 2", "<Rank> 3"), "<Basis> is 2x4, but the rank is 3");
  EXPECT_ERROR(read_with("<Dim> 4", "<Dim> 2000000000"), "and the width 2000000000");
  EXPECT_ERROR(read_with("<Calls> ", "<Calls> -"), "cannot have been -13 calls");
  EXPECT_ERROR(read_with("<Rho> ", "<Rho> -"), "variances positive");
  EXPECT_ERROR(read_with("</OnlinePreconditioner>", ""), "reading an OnlinePreconditioner");
  EXPECT_EQ(Bytes(kept, /*binary=*/false), good);
}

TEST_P(Estimate, HasItsDegenerateRowsReplaced) {
  using detail::kernels::Spectrum;
  // With rho = 1, alpha = 0 and each d = 1, the rows' squared lengths are 1/2.
  CuVector<double> spectrum(Spectrum::kD + 4);
  spectrum.Set(1);
  const auto v = Parse<CuMatrix<float>>("[ 1 2 3 4 5; 2 4 6 8 10; 0 0 0 0 0; nan 1 1 1 1 ]");
  CuMatrix<float> gram(4, 4);
  detail::kernels::ForEachBlock(
      detail::Device{},
      detail::kernels::RepairBasis{{spectrum.Data(), 4, 5, 0}, gram.View(), v.View()}, {1, 1});
  gram.AddMatMat(2, v, kNoTrans, v, kTrans, 0);
  gram.AddToDiag(-1);
  EXPECT_LE(gram.FrobeniusNorm(), 1e-5);
  EXPECT_FLOAT_EQ(v(0, 4) / v(0, 0), 5);
}

/// The same data again and again lead to their own spectrum. The last rank is beyond what a GPU's
/// shared memory holds.
TEST_P(Estimate, FindsTheEigenvaluesAtAnyRank) {
  for (const int32 rank : {1, 2, 33, 80, 251}) {
    const int32 dim = rank + 3;
    Vector<double> unused(dim);
    Matrix<double> rows(dim, dim);
    Random(dim, dim).Svd(&unused, &rows, nullptr);
    Matrix<double> data(rows, kTrans);
    const auto variance = [&](int32 i) { return i < rank ? 100 - 90.0 * i / rank : 1; };
    for (int32 i = 0; i < dim; ++i) data.Row(i).Scale(std::sqrt(dim * variance(i)));
    OnlinePreconditioner preconditioner({rank, 1, 0.1F, 4});
    for (int call = 0; call < 7; ++call) {
      CuMatrix<float> x(data);
      preconditioner.Precondition(&x);
    }
    const OnlinePreconditioner::State state = preconditioner.GetState();
    for (int32 i = 0; i < rank; ++i) {
      EXPECT_NEAR(state.d[i] + state.rho, variance(i), 5e-3 * variance(i)) << rank << " " << i;
    }
  }
}

DOPPIO_RUN_ON_BOTH(Estimate);

}  // namespace
}  // namespace doppio::test
