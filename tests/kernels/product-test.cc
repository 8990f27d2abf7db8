// The CPU's products, at sizes around those of the engine's strips, panels and blocks.

#include <numeric>
#include <random>
#include <span>

#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

/// Small integers, whose products are exact in any order. The view is not aligned.
template <class Real>
SubMatrix<Real> Integers(int32 rows, int32 cols, std::mt19937* random, Matrix<Real>* storage) {
  storage->Resize(rows, cols + 2);
  storage->Set(NAN);
  SubMatrix<Real> a = storage->ColRange(1, cols);
  for (int32 r = 0; r < rows; ++r) {
    for (Real& x : std::span(a.RowData(r), cols)) x = static_cast<int>((*random)() % 9) - 4;
  }
  return a;
}

template <class Real>
void CheckProduct(int32 m, int32 n, int32 k, bool is_symmetric, std::mt19937* random) {
  const auto ta = (*random)() % 2 == 0 ? kTrans : kNoTrans;
  const auto tb = (is_symmetric ? ta == kNoTrans : (*random)() % 2 == 0) ? kTrans : kNoTrans;
  const Real alpha = 2, beta = (*random)() % 3;
  SCOPED_TRACE(testing::Message() << m << "x" << n << "x" << k << " " << ta << " " << tb);
  Matrix<Real> storage[3];
  const auto a = Integers(ta == kTrans ? k : m, ta == kTrans ? m : k, random, &storage[0]);
  const auto b =
      is_symmetric ? a : Integers(tb == kTrans ? n : k, tb == kTrans ? k : n, random, &storage[1]);
  auto c = Integers(m, n, random, &storage[2]);
  Matrix<Real> expected(c);
  const Matrix<Real> left(a, ta), right(b, tb == kTrans ? kNoTrans : kTrans);
  for (int32 r = 0; r < m; ++r) {
    for (int32 col = 0; col < (is_symmetric ? r + 1 : n); ++col) {
      const Real* x = left.RowData(r);
      expected(r, col) =
          beta * c(r, col) + alpha * std::inner_product(x, x + k, right.RowData(col), Real{0});
      if (beta == 0) c(r, col) = NAN;
    }
  }
  is_symmetric ? c.SymAddMat2(alpha, a, ta, beta) : c.AddMatMat(alpha, a, ta, b, tb, beta);
  EXPECT_TRUE(Elements(c) == Elements(expected));
  for (int32 r = 0; r < m; ++r) {
    ASSERT_TRUE(std::isnan(storage[2](r, 0)) && std::isnan(storage[2](r, n + 1)));
  }
}

class CpuProducts : public Test, public testing::WithParamInterface<detail::Isa> {
 protected:
  ~CpuProducts() override { detail::SetIsa(before_); }
  void SetUp() override {
    if (GetParam() > detail::BestIsa()) GTEST_SKIP() << "the processor lacks it";
    detail::SetIsa(GetParam());
  }

 private:
  detail::Isa before_ = detail::ActiveIsa();
};

TEST_P(CpuProducts, OfIntegersAreExact) {
  std::mt19937 random(1);
  const auto side = [&] {
    constexpr int32 kSides[] = {1, 2, 5, 6, 7, 16, 31, 48, 49, 64, 65, 130, 257, 530};
    return kSides[random() % std::size(kSides)];
  };
  for (int trial = 0; trial < 100; ++trial) {
    SetNumThreads(1 + trial % 3);
    const bool is_symmetric = trial % 5 == 0;
    const int32 m = side(), n = is_symmetric ? m : side(), k = side();
    CheckProduct<float>(m, n, k, is_symmetric, &random);
    CheckProduct<double>(m, n, k, is_symmetric, &random);
  }
}

TEST_EACH_PRECISION(CpuProducts, HaveTheSameBitsHoweverTheyAreCut) {
  const Matrix<Real> a(Random(333, 700)), b(Random(700, 555)), before(Random(333, 555));
  const auto part = [&](int32 row, int32 rows, int32 col, int32 cols) {
    Matrix<Real> c(before.Range(row, rows, col, cols));
    c.AddMatMat(0.3, a.RowRange(row, rows), kNoTrans, b.ColRange(col, cols), kNoTrans, 0.7);
    return c;
  };
  SetNumThreads(1);
  const Matrix<Real> whole = part(0, 333, 0, 555);
  for (const int32 threads : {2, 3, 16}) {
    SetNumThreads(threads);
    EXPECT_TRUE(part(0, 333, 0, 555).Equal(whole)) << threads;
  }
  for (int32 cols = 1; cols < 70; cols += 3) {
    EXPECT_TRUE(part(7, 50, 3, cols).Equal(whole.Range(7, 50, 3, cols))) << cols;
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuProducts,
                         testing::Values(detail::Isa::kBaseline, detail::Isa::kAvx2,
                                         detail::Isa::kAvx512));

}  // namespace
}  // namespace doppio::test
