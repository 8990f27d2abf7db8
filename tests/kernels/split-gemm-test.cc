// The split product: each plan on integers, and then its guarantee on floats of every kind.

#include "kernels/split-gemm/split-gemm.h"

#include <cfloat>
#include <deque>
#include <random>

#include "runtime/gpu.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

namespace split = detail::kernels::split;
using Formula = std::function<double(int32 row, int32 col)>;

class SplitGemmOnGpu : public Test {
 protected:
  ~SplitGemmOnGpu() override { CuDevice::EnablePlainFp32(false); }
  void SetUp() override {
    UseGpu();
    if (IsSkipped() || HasFatalFailure()) return;
    if (detail::gpu::GetProperties().major != 9) GTEST_SKIP() << "it is for Hopper";
    CuDevice::EnablePlainFp32(false);
  }

  int32 Below(int32 limit) { return static_cast<int32>(random_() % limit); }
  double Uniform() { return std::uniform_real_distribution()(random_); }
  double Normal() { return normal_(random_); }
  double Decades(double first, double last) {
    return std::pow(10, first + (last - first) * Uniform());
  }
  Formula Integers(int32 most) {
    return [this, most](int32, int32) { return Below(2 * most + 1) - most; };
  }

  /// A view of `values` or their transpose, among NaNs. It is aligned if the offset is 0.
  CuSubMatrix<float> Place(const Matrix<float>& values, bool transpose, int32 offset) {
    const Matrix<float> placed(values, transpose ? kTrans : kNoTrans);
    CuMatrix<float>& whole =
        storage_.emplace_back(placed.NumRows() + 2, placed.NumCols() + 4, kUndefined,
                              offset == 2 ? kStrideEqualNumCols : kDefaultStride);
    whole.Set(NAN);
    CuSubMatrix<float> view = whole.Range(1, placed.NumRows(), offset, placed.NumCols());
    view.CopyFromMat(placed);
    return view;
  }

  void CheckPlan(const split::Problem& problem, split::Plan plan, float huge);

 private:
  std::mt19937 random_{1};
  std::normal_distribution<double> normal_;
  std::deque<CuMatrix<float>> storage_;
};

Matrix<float> Filled(int32 rows, int32 cols, const Formula& formula) {
  Matrix<float> a(rows, cols, kUndefined);
  for (int32 r = 0; r < rows; ++r) {
    for (int32 c = 0; c < cols; ++c) a(r, c) = static_cast<float>(formula(r, c));
  }
  return a;
}

template <class Real>
CuMatrix<Real> OnDevice(const CuMatrixBase<Real>& a, const CuMatrixBase<Real>& b) {
  CuMatrix<Real> c(a.NumRows(), b.NumCols(), kUndefined);
  c.AddMatMat(1, a, kNoTrans, b, kNoTrans, 0);
  return c;
}

/// Sizes of an entry among integers that call for each form.
constexpr float kQuick = 0, kWide = 1e12F, kDouble = 1e38F;
constexpr float kEachForm[] = {kQuick, kWide, kDouble};

/// Integers of up to 13 bits, which need both halves, meet small ones. Entries of the size `huge`
/// in each factor meet zeros of the other; only some rows have them, so a tile mixes the forms.
void SplitGemmOnGpu::CheckPlan(const split::Problem& problem, split::Plan plan, float huge) {
  const auto [m, n] = problem.result;
  const int32 k = problem.inner;
  const bool ta = Below(2) == 0, tb = Below(2) == 0, left_is_large = Below(2) == 0;
  const int32 offsets[] = {Below(2) * Below(3), Below(2) * Below(3), Below(2) * Below(3)};
  plan.left_in_slabs |= problem.count > 1 || offsets[plan.swapped ? 1 : 0] != 0;
  const auto beta = static_cast<float>(Below(3));
  SCOPED_TRACE(testing::Message() << problem.count << " of " << m << "x" << n << "x" << k
                                  << ", plan " << plan.swapped << " " << plan.width << " "
                                  << plan.parts << " " << plan.left_in_slabs << ", flags " << ta
                                  << tb << problem.lower << ", huge " << huge << ", offsets "
                                  << offsets[0] << offsets[1] << offsets[2] << ", beta " << beta);
  std::vector<detail::kernels::Product<float>> products;
  std::vector<Matrix<double>> expected;
  for (int32 i = 0; i < problem.count; ++i) {
    Matrix<float> a = Filled(m, k, Integers(left_is_large ? 8000 : 3));
    Matrix<float> b = Filled(k, n, Integers(left_is_large ? 3 : 8000));
    for (int32 j = 0; huge != 0 && j < k; j += 1 + Below(90)) {
      a.ColRange(j, 1).SetZero();
      b.RowRange(j, 1).SetZero();
      const bool in_left = Below(2) == 0;
      for (int32 outer = Below(in_left ? m : n); outer < (in_left ? m : n); outer += 1 + Below(90))
        (in_left ? a(outer, j) : b(j, outer)) = huge;
    }
    Matrix<float> c = Filled(m, n, Integers(100));
    Matrix<double>& sum = expected.emplace_back(c);
    sum.AddMatMat(-2, ToHost(a), kNoTrans, ToHost(b), kNoTrans, beta);
    for (int32 r = 0; r < m; ++r) {
      for (int32 col = 0; col < n; ++col) {
        if (problem.lower && col > r) {
          sum(r, col) = c(r, col);
        } else if (beta == 0) {
          c(r, col) = NAN;
        }
      }
    }
    products.push_back({-2, Place(a, ta, offsets[0]).View(), ta, Place(b, tb, offsets[1]).View(),
                        tb, beta, Place(c, false, offsets[2]).View()});
  }
  ASSERT_TRUE(split::Multiply(products, problem.lower, plan));
  for (int32 i = 0; i < problem.count; ++i) {
    const CuMatrix<float>& whole = storage_[3 * i + 2];
    EXPECT_TRUE(Elements(whole.Range(1, m, offsets[2], n)) == Elements(expected[i]));
    EXPECT_EQ(std::ranges::count_if(Elements(whole), [](double x) { return !std::isnan(x); }),
              m * n);
  }
  storage_.clear();
}

TEST_F(SplitGemmOnGpu, EveryPlanIsExactOnIntegers) {
  const auto side = [&] {
    constexpr int32 kSides[] = {1, 3, 31, 64, 65, 96, 128, 160, 161, 256, 300, 421};
    return kSides[Below(std::size(kSides))];
  };
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const int32 count = trial % 7 == 0 ? 3 : 1;
    CheckPlan({{side(), side()}, side(), count},
              {Below(2) == 0, split::kWidths[trial % 5], 1 + Below(2) * Below(5), Below(3) == 0},
              kEachForm[trial % 3]);
  }
}

TEST_F(SplitGemmOnGpu, EveryPlanEndsALayer) {
  for (size_t i = 0; i < 8 * split::kWidths.size(); ++i) {
    const split::Plan plan{i % 2 == 1, split::kWidths[i / 8], i / 2 % 2 == 1 ? 3 : 1,
                           i / 4 % 2 == 1};
    const int32 m = 1 + Below(400), n = 1 + Below(400), k = 129 + Below(200);
    const bool has_bypass = Below(3) > 0;
    const Matrix<float> a = Filled(m, k, Integers(9)), b = Filled(k, n, Integers(9));
    const Matrix<float> columns = Filled(3, n, Integers(50)), bypass = Filled(m, n, Integers(50));
    const Matrix<double> sums = Times(ToHost(a), ToHost(b));
    const Matrix<float> expected = Filled(m, n, [&](int32 r, int32 c) {
      return columns(1, c) * std::max(sums(r, c) + columns(0, c), 0.0) + columns(2, c) +
             (has_bypass ? 0.5 * bypass(r, c) : 0);
    });
    const CuSubMatrix<float> own = Place(columns, false, 0), c = Place(bypass, false, Below(2));
    const detail::kernels::LayerEnd end{
        own.RowData(0),
        own.RowData(1),
        own.RowData(2),
        0,
        has_bypass ? Place(bypass, false, 0).View() : detail::View<float>(),
        0.5};
    const detail::kernels::Product<float> product{
        1, Place(a, false, 0).View(), false, Place(b, false, 0).View(), false, 0, c.View()};
    ASSERT_TRUE(split::Multiply({&product, 1}, /*lower=*/false, plan, &end));
    EXPECT_TRUE(Elements(c) == Elements(expected)) << i << ": " << m << "x" << n << "x" << k;
  }
}

TEST_F(SplitGemmOnGpu, BlocksGoFromTileToTile) {
  for (const int32 width : split::kWidths) {
    for (const bool left_in_slabs : {false, true}) {
      CheckPlan({{2100, 1901}, 200}, {width % 64 == 0, width, 1 + Below(2), left_in_slabs},
                kEachForm[width / 32 % 3]);
    }
  }
  CheckPlan({{40, 70}, 4500}, {false, 32, 43}, kQuick);
  CheckPlan({{130, 70}, 300, 150}, {false, 64, 1}, kQuick);
}

TEST_F(SplitGemmOnGpu, ATriangleLeavesTheRestAlone) {
  for (const int32 side : {1, 127, 256, 257, 500, 640, 2200}) {
    for (const int32 parts : {1, 2}) {
      CheckPlan({{side, side}, 130, 1, /*lower=*/true}, {false, 128, parts}, kEachForm[side % 3]);
    }
  }
}

struct Errors {
  double worst = 0;  ///< relative to the sum of the terms' sizes
  double frobenius = 0;
};

/// Where the true product is not finite, the result must be the same.
Errors ErrorsOf(const CuMatrix<float>& result, const CuMatrix<float>& a, const CuMatrix<float>& b) {
  CuMatrix<double> left(a), right(b);
  const std::vector<double> exact = Elements(OnDevice(left, right));
  left.ApplyPowAbs(1);
  right.ApplyPowAbs(1);
  const std::vector<double> sizes = Elements(OnDevice(left, right)), actual = Elements(result);
  Errors errors;
  double squares = 0, wrong_squares = 0;
  for (size_t i = 0; i < exact.size(); ++i) {
    const auto rounded = static_cast<float>(exact[i]);
    double error = std::abs(actual[i] - exact[i]);
    if (!std::isfinite(rounded)) {
      error = actual[i] == rounded || (std::isnan(actual[i]) && std::isnan(rounded)) ? 0 : INFINITY;
    } else {
      squares += exact[i] * exact[i];
    }
    wrong_squares += error * error;
    if (error != 0)
      errors.worst = std::max(errors.worst, std::isfinite(error) ? error / sizes[i] : INFINITY);
  }
  errors.frobenius = wrong_squares == 0 ? 0 : std::sqrt(wrong_squares / squares);
  return errors;
}

CuMatrix<float> Plain(const CuMatrix<float>& a, const CuMatrix<float>& b) {
  CuDevice::EnablePlainFp32(true);
  CuMatrix<float> c = OnDevice(a, b);
  CuDevice::EnablePlainFp32(false);
  return c;
}

/// For the default plan, and for the other way of splitting L.
void CheckGuarantee(const CuMatrix<float>& a, const CuMatrix<float>& b) {
  // It throws if the product would not be split.
  split::Plan plan =
      Choose(split::Problem{{a.NumRows(), b.NumCols()}, a.NumCols()}, split::Multiprocessors())
          .value();
  const Errors plain = ErrorsOf(Plain(a, b), a, b);
  CuMatrix<float> c = OnDevice(a, b);
  const auto check = [&] {
    const Errors ours = ErrorsOf(c, a, b);
    EXPECT_LT(ours.worst, INFINITY);
    EXPECT_LE(ours.worst, std::max(0x1p-19, plain.worst));
    EXPECT_LE(ours.frobenius, std::max(3e-7, plain.frobenius));
  };
  check();
  plan.left_in_slabs = !plan.left_in_slabs;
  const detail::kernels::Product<float> product{1, a.View(), false, b.View(), false, 0, c.View()};
  ASSERT_TRUE(split::Multiply({&product, 1}, /*lower=*/false, plan));
  check();
}

TEST_F(SplitGemmOnGpu, KeepsItsGuaranteeOnAnyFloats) {
  // A formula takes the outer index and then the inner one, in either factor.
  const Formula normal = [&](int32, int32) { return Normal(); };
  const auto times = [&](double scale) -> Formula {
    return [this, scale](int32, int32) { return scale * Normal(); };
  };
  const Formula uniform = [&](int32, int32) { return Uniform(); };
  const Formula six_decades = [&](int32, int32) { return Decades(-3, 3); };
  const Formula all_decades = [&](int32, int32) { return Normal() * Decades(-30, 30); };
  const Formula row_scales = [&](int32 i, int32) { return Normal() * std::pow(10, i % 31 - 15); };
  const Formula rectified = [&](int32, int32) { return std::max(Normal(), 0.0); };
  const Formula sparse = [&](int32, int32) { return Below(30) == 0 ? Decades(-9, 0) : 0; };
  const auto huge_among = [&](double rest) -> Formula {
    return [this, rest](int32, int32 k) {
      return k % 8 == 0 ? 1 : k % 8 == 1 ? 0 : rest * (1 + Uniform());
    };
  };
  const auto zero_among = [&](double rest) -> Formula {
    return [this, rest](int32, int32 k) {
      return k % 8 == 0 ? 0 : k % 8 == 1 ? 1 : rest * (1 + Uniform());
    };
  };
  const auto with = [&](double special) -> Formula {
    return [this, special](int32 i, int32) {
      return i % 9 == 0 && Below(300) == 0 ? special * (Below(2) - 0.5) : Normal() * Below(3);
    };
  };
  const std::vector<std::tuple<const char*, Formula, Formula>> cases = {
      {"normal", normal, normal},
      {"positive", uniform, uniform},
      {"constant", [](int32, int32) { return 0.1; }, [](int32, int32) { return 0.7; }},
      {"positive over six decades", six_decades, six_decades},
      {"huge and tiny", times(1e30), times(1e-30)},
      {"tiny and plain", times(1e-30), normal},
      {"partly subnormal", [&](int32, int32) { return Decades(-40, -33); }, times(1e20)},
      {"huge results", times(1e18), times(1e18)},
      {"tiny results", times(1e-17), times(1e-17)},
      {"subnormal results", times(1e-21), times(1e-21)},
      {"subnormal factor", times(1e-41), times(1e20)},
      {"sixty decades", all_decades, normal},
      {"sixty decades and zeros", all_decades, rectified},
      {"scaled rows", row_scales, row_scales},
      {"rising and falling", [&](int32, int32 k) { return Normal() * std::exp2(k % 100 - 50); },
       [&](int32, int32 k) { return Normal() * std::exp2(50 - k % 100); }},
      {"sparse", sparse, sparse},
      {"large meet zeros, just in range", huge_among(0x1p-27), zero_among(0x1p-27)},
      {"large meet zeros, just out of range", huge_among(0x1p-32), zero_among(1)},
      {"huge meet zeros", huge_among(1e-18), zero_among(1e-18)},
      {"large meet small", huge_among(0x1p-37),
       [&](int32, int32 k) { return k % 8 == 0 ? 0x1p-19 : 1 + Uniform(); }},
      {"huge meet zeros, with subnormal results", huge_among(1e-21), zero_among(1e-21)},
      {"1e30 meets zeros among tiny floats",
       [&](int32, int32 k) { return k % 8 == 0 ? 1e30 : 1e-30 * Normal(); },
       [&](int32, int32 k) { return k % 8 == 0 ? 0 : 1e-6 * Normal(); }},
      {"positive, with a tiny float in each row",
       [&](int32, int32 k) { return k % 16 == 0 ? 1e-20 : Decades(-3, 3); },
       [&](int32, int32 k) { return k % 50 == 1 ? 0 : Decades(-3, 3); }},
      {"constant, with a tiny float in each row",
       [](int32, int32 k) { return k % 32 == 0 ? 1e-20 : 0.1; },
       [](int32, int32 k) { return k % 50 == 1 ? 0 : 0.7; }},
      {"subnormal and huge in each row",
       [&](int32, int32 k) { return Normal() * (k % 2 == 0 ? 1e-42 : 1e33); },
       [&](int32, int32 k) { return k % 2 == 0 ? 1e20 * Normal() : 0; }},
      {"near overflow, and cancelling",
       [&](int32, int32 k) { return (k / 16 % 2 - 0.5) * 1e18 * (1 + Uniform()); },
       [&](int32, int32) { return 1e18 * (1 + Uniform()); }},
      {"the largest float", [](int32, int32) { return FLT_MAX; },
       [](int32 i, int32 k) { return i % 100 == k ? 1 : 0; }},
      {"overflow", [&](int32 i, int32) { return i % 2 == 0 ? 1e30 : 1; },
       [&](int32, int32) { return 1e20 * (1 + Uniform()); }},
      {"infinities", with(INFINITY), with(INFINITY)},
      {"NaN", with(NAN), with(INFINITY)},
  };
  for (const auto& [name, first, second] : cases) {
    for (const auto [m, n, k] : {std::array{2000, 640, 128}, std::array{1000, 300, 2001}}) {
      SCOPED_TRACE(testing::Message() << name << ", inner side " << k);
      // Each formula is tried in the factor that has slabs, and in the other.
      CheckGuarantee(CuMatrix<float>(Filled(m, k, first)),
                     CuMatrix<float>(Filled(n, k, second), kTrans));
      CheckGuarantee(CuMatrix<float>(Filled(m, k, second)),
                     CuMatrix<float>(Filled(n, k, first), kTrans));
    }
  }
}

CuMatrix<float> Gaussian(int32 rows, int32 cols) {
  CuMatrix<float> a(rows, cols, kUndefined);
  a.SetRandn();
  return a;
}

TEST_F(SplitGemmOnGpu, KeepsItsGuaranteeOnALongInnerSide) {
  for (const auto [m, n, k] : {std::array{130, 128, 1'400'001}, std::array{16, 17000, 16384}}) {
    CuMatrix<float> a = Gaussian(m, k), b = Gaussian(k, n);
    CheckGuarantee(a, b);
    a.ApplyPowAbs(1);
    b.ApplyPowAbs(1);
    CheckGuarantee(a, b);
  }
}

TEST_F(SplitGemmOnGpu, IsTheDefaultInEachFormUntilSwitchedOff) {
  const CuMatrix<float> a = Gaussian(1536, 2048);
  std::vector<CuSubMatrix<float>> views;
  views.reserve(12);
  CuMatrix<float> c(1536, 1536);
  for (int32 i = 0; i < 6; ++i) views.push_back(a.RowRange(256 * i, 256));
  for (int32 i = 0; i < 6; ++i) views.push_back(c.Range(256 * i, 256, 256 * i, 256));
  std::vector<CuSubMatrix<float>*> factors, results;
  for (int32 i = 0; i < 12; ++i) (i < 6 ? factors : results).push_back(&views[i]);
  const std::function<void()> forms[] = {
      [&] { c.AddMatMat(1, a, kNoTrans, a, kTrans, 0); }, [&] { c.SymAddMat2(1, a, kNoTrans, 0); },
      [&] { AddMatMatBatched<float>(1, results, factors, kNoTrans, factors, kTrans, 0); }};
  for (const auto& form : forms) {
    const auto result = [&](bool plain) {
      CuDevice::EnablePlainFp32(plain);
      c.SetZero();
      form();
      return ToHost(c);
    };
    const Matrix<double> ours = result(false);
    EXPECT_THAT(RelativeError(ours, result(true)),
                testing::AllOf(testing::Gt(0), testing::Lt(3e-6)));
    EXPECT_EQ(RelativeError(ours, result(false)), 0);
    c.SetZero();
    CuGraph(form).Replay();
    EXPECT_EQ(RelativeError(ours, ToHost(c)), 0);
  }
}

TEST_F(SplitGemmOnGpu, ABatchMayBeLargerThanTheScratch) {
  constexpr int32 kCount = 300, kSide = 512;
  CuMatrix<float> a = Gaussian(kCount * kSide, kSide), b = Gaussian(kSide, kSide);
  CuMatrix<float> c(kCount * kSide, kSide);
  std::vector<detail::kernels::Product<float>> products(kCount);
  for (int32 i = 0; i < kCount; ++i) {
    products[i] = {1, a.RowRange(i * kSide, kSide).View(), false, b.View(), false,
                   1, c.RowRange(i * kSide, kSide).View()};
  }
  detail::kernels::GemmEach(detail::Device{}, products);
  CuMatrix<double> exact = OnDevice(CuMatrix<double>(a), CuMatrix<double>(b));
  EXPECT_TRUE(exact.ApproxEqual(CuMatrix<double>(c), 2e-7F));  // Plain FP32 has twice that error.
}

TEST_F(SplitGemmOnGpu, ARecordingChoosesItsFormAtEachReplay) {
  CuMatrix<float> a = Gaussian(512, 3000), b = Gaussian(3000, 300), c(512, 300);
  CuGraph graph([&] { c.AddMatMat(1, a, kNoTrans, b, kNoTrans, 0); });
  a.ColRange(7, 1).Set(1e30F);
  b.RowRange(7, 1).SetZero();
  graph.Replay();
  EXPECT_LT(ErrorsOf(c, a, b).frobenius, 3e-7);
}

TEST_F(SplitGemmOnGpu, WithAZeroAlphaTheFactorsAreNotRead) {
  CuMatrix<float> a(1024, 1024), c(1024, 1024);
  a.Set(NAN);
  c.Set(1);
  c.AddMatMat(0, a, kNoTrans, a, kNoTrans, 2);
  EXPECT_EQ(c.Sum(), 2 << 20);
}

class SplitGemmHugeOnGpu : public SplitGemmOnGpu {
 protected:
  void SetUp() override {
    if (std::getenv("DOPPIO_HUGE_TESTS") == nullptr) GTEST_SKIP() << "set DOPPIO_HUGE_TESTS=1";
    SplitGemmOnGpu::SetUp();
  }
};

TEST_F(SplitGemmHugeOnGpu, EveryElementIsReached) {
  constexpr int32 kRows = 9'000'000, kCols = 256;  // 2.3e9 elements.
  CuMatrix<float> a(kRows, kCols + 1, kUndefined), b(kCols, kCols), c(kRows, kCols, kUndefined);
  b.Set(2);
  for (const int32 offset : {0, 1}) {
    const CuSubMatrix<float> tall = a.ColRange(offset, kCols);
    a.Set(1);
    a.RowRange(kRows - 1, 1).Set(3);
    c.Set(NAN);
    c.AddMatMat(1, tall, kNoTrans, b, kNoTrans, 0);
    EXPECT_EQ(c.RowRange(0, kRows - 1).Min(), 2 * kCols);
    EXPECT_EQ(c.RowRange(0, kRows - 1).Max(), 2 * kCols);
    EXPECT_EQ(c.RowRange(kRows - 1, 1).Sum(), 6 * kCols * kCols);

    CuMatrix<float> gram(kCols, kCols);
    gram.AddMatMat(1, tall, kTrans, tall, kNoTrans, 0);
    EXPECT_EQ(gram.Min(), kRows + 8);
    EXPECT_EQ(gram.Max(), kRows + 8);
  }
}

TEST_F(SplitGemmHugeOnGpu, AFullGpuStillMultiplies) {
  const CuMatrix<float> a = Gaussian(4096, 4096), b = Gaussian(4096, 4096);
  const Matrix<double> plain = ToHost(Plain(a, b));
  CuMatrix<float> c(4096, 4096);
  std::vector<detail::Buffer> held;
  const auto fill = [&](size_t bytes) {
    while (true) held.emplace_back(bytes, detail::Device{});
  };
  EXPECT_THROW(fill(size_t{1} << 30), OutOfMemoryError);
  EXPECT_THROW(fill(size_t{32} << 20), OutOfMemoryError);
  c.AddMatMat(1, a, kNoTrans, b, kNoTrans, 0);
  held.clear();
  EXPECT_EQ(RelativeError(ToHost(c), plain), 0);
}

}  // namespace
}  // namespace doppio::test
