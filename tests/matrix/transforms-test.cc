// Fourier and cosine transforms, PCA, and the small calls beside them.

#include <complex>
#include <numbers>
#include <thread>

#include "support/testing.h"

namespace doppio::test {
namespace {

using BatchedCopies = OnBoth;

template <class Real>
Vector<Real> RandomVector(int32 dim) {
  Vector<Real> v(dim);
  v.SetRandn();
  return v;
}

/// By the definition, in long double. Both have the real and the imaginary parts in turn.
std::vector<double> PlainDft(const std::vector<double>& x, bool forward) {
  const int64 n = std::ssize(x) / 2;
  std::vector<std::complex<long double>> roots(n);
  for (int64 k = 0; k < n; ++k) {
    roots[k] = std::polar(1.0L, (forward ? -2 : 2) * std::numbers::pi_v<long double> * k / n);
  }
  std::vector<double> result;
  for (int64 k = 0; k < n; ++k) {
    std::complex<long double> sum = 0;
    for (int64 i = 0; i < n; ++i) {
      sum += std::complex<long double>(x[2 * i], x[2 * i + 1]) * roots[i * k % n];
    }
    result.insert(result.end(), {static_cast<double>(sum.real()), static_cast<double>(sum.imag())});
  }
  return result;
}

std::vector<double> PlainPackedSpectrum(const std::vector<double>& x) {
  std::vector<double> complex(2 * x.size());
  for (size_t i = 0; i < x.size(); ++i) complex[2 * i] = x[i];
  std::vector<double> spectrum = PlainDft(complex, true);
  spectrum[1] = spectrum[x.size()];
  spectrum.resize(x.size());
  return spectrum;
}

template <class Real>
void ExpectSpectrum(const VectorBase<Real>& actual, const std::vector<double>& expected) {
  const int32 n = actual.Dim();
  EXPECT_LE(RelativeError(SubMatrix<double>(Elements(actual).data(), 1, n, n),
                          SubMatrix<double>(expected.data(), 1, n, n)),
            8 * std::numeric_limits<Real>::epsilon())
      << "of the length " << n;
}

template <class Real>
void CheckEveryLength() {
  std::vector<int32> lengths = {200, 254, 256, 400, 512, 1024, 1026};
  for (int32 n = 2; n <= 70; n += 2) lengths.push_back(n);
  for (const int32 n : lengths) {
    const Vector<Real> x = RandomVector<Real>(n);
    for (const bool forward : {true, false}) {
      Vector<Real> in_place(x), apart(n);
      ComplexFft(&in_place, forward);
      ComplexFt(x, &apart, forward);
      ExpectSpectrum(in_place, PlainDft(Elements(x), forward));
      EXPECT_EQ(Elements(apart), Elements(in_place));
    }
    Vector<Real> v(x);
    RealFft(&v, true);
    ExpectSpectrum(v, PlainPackedSpectrum(Elements(x)));
    RealFftInefficient(&v, false);
    v.Scale(1.0 / n);
    ExpectSpectrum(v, Elements(x));
  }
}

TEST(Fft, FollowsTheDefinitionAtEveryLength) {
  CheckEveryLength<float>();
  CheckEveryLength<double>();
  Vector<float> empty, odd(3);
  RealFft(&empty, true);
  EXPECT_ERROR(RealFft(&odd, true), "RealFft: the length is 3 but must be even");
  EXPECT_ERROR(ComplexFft(&odd, true), "must be even");
}

TEST(Fft, FindsAToneAtALongPrimeLength) {
  constexpr int32 kPoints = 2 * 100003, kBin = 777;
  Vector<double> v(kPoints);
  for (int64 i = 0; i < kPoints; ++i)
    v(i) = std::sin(2 * std::numbers::pi * (i * kBin % kPoints) / kPoints);
  RealFft(&v, true);
  v(2 * kBin + 1) += kPoints / 2.0;
  EXPECT_LT(v.Norm(2), 1e-14 * kPoints);
}

TEST(Fft, PlansAreCopiedAndShared) {
  const Vector<float> x = RandomVector<float>(128);
  const SplitRadixRealFft<float> real(128);
  std::vector<Vector<float>> spectra(3, x);
  SplitRadixRealFft<float>(real).Compute(spectra[0].Data(), true);
  const auto transform = [&](int32 i) {
    std::vector<float> work;
    real.Compute(spectra[i].Data(), true, &work);
  };
  std::thread other(transform, 1);
  transform(2);
  other.join();
  for (const Vector<float>& spectrum : spectra) {
    ExpectSpectrum(spectrum, PlainPackedSpectrum(Elements(x)));
  }

  SplitRadixComplexFft<float> complex(64);
  Vector<float> v(x);
  Matrix<float> parts(SubMatrix<float>(x.Data(), 64, 2, 2), kTrans);
  complex.Compute(v.Data(), false);
  complex.Compute(parts.RowData(0), parts.RowData(1), false);
  ExpectSpectrum(v, PlainDft(Elements(x), false));
  EXPECT_EQ(Elements(Matrix<float>(parts, kTrans)), Elements(v));
  std::vector<float> work;
  complex.Compute(v.Data(), true, &work);
  v.Scale(1.0 / 64);
  ExpectSpectrum(v, Elements(x));

  EXPECT_ERROR(SplitRadixRealFft<float>(400), "400 but must be a power of 2, from 4 up");
  EXPECT_ERROR(SplitRadixRealFft<double>(2), "from 4 up");
  EXPECT_ERROR(SplitRadixComplexFft<float>(1), "from 2 up");
}

TEST(ComplexNumbers, MultiplyAndRaise) {
  double re = 3, im = 4;
  ComplexMul(1.0, -2.0, &re, &im);
  ComplexAddProduct(0.0, 1.0, 2.0, 5.0, &re, &im);
  EXPECT_EQ(std::complex(re, im), std::complex(6.0, 0.0));
  ComplexImExp(2.0, &re, &im);
  EXPECT_TRUE(AttemptComplexPower(&re, &im, 0.25));
  EXPECT_LT(std::abs(std::complex(re, im) - std::polar(1.0, 0.5)), 1e-15);
  re = im = 0;
  EXPECT_FALSE(AttemptComplexPower(&re, &im, -1));
  EXPECT_TRUE(AttemptComplexPower(&re, &im, 0.5));
  EXPECT_EQ(re, 0);
  re = -4;
  EXPECT_FALSE(AttemptComplexPower(&re, &im, 0.5));
  EXPECT_EQ(re, -4);
}

TEST(Dct, HasOrthonormalCosines) {
  Matrix<double> dct(5, 8);
  ComputeDctMatrix(&dct);
  EXPECT_TRUE(Times(dct, dct, kNoTrans, kTrans).IsUnit(1e-15));
  EXPECT_DOUBLE_EQ(dct(0, 7), std::sqrt(0.125));
  EXPECT_DOUBLE_EQ(dct(4, 1), -std::sqrt(0.125));
}

TEST(Pca, KeepsTheLargestAxesEvenPastTheRank) {
  for (const int32 rows : {5, 9000}) {
    Matrix<double> axes = Random(2, 7), weights = Random(2, rows);
    axes.OrthogonalizeRows();
    weights.OrthogonalizeRows();
    weights.MulRowsVec(Parse<Vector<double>>("[ 2 3 ]"));
    const Matrix<float> x(Times(weights, axes, kTrans));
    Matrix<float> u(4, 7), a(rows, 4);
    testing::internal::CaptureStderr();
    ComputePca(x, &u, &a, /*log_eigenvalues=*/true);
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("[ 9 4 "));
    EXPECT_TRUE(Times(ToHost(u), ToHost(u), kNoTrans, kTrans).IsUnit(1e-6));
    EXPECT_NEAR(std::abs(VecVec(axes.Row(1), u.Row(0))), 1, 1e-6);
    EXPECT_LT(RelativeError(Times(ToHost(a), ToHost(u)), ToHost(x)), 1e-6);
    Matrix<float> too_many(8, 7);
    EXPECT_ERROR(ComputePca(x, &too_many, nullptr), "ComputePca");
  }
}

TEST(Tridiagonal, ReducesAndThenDiagonalises) {
  for (const int32 n : {1, 2, 9}) {
    const SpMatrix<double> original(Random(n, n));
    SpMatrix<double> s(original), back(n);
    EXPECT_EQ(s.IsTridiagonal(), n < 3);
    Matrix<double> q(n, n);
    for (const bool is_second : {false, true}) {
      is_second ? s.Qr(&q) : s.Tridiagonalize(&q);
      EXPECT_TRUE(is_second ? s.IsDiagonal(0) : s.IsTridiagonal(0));
      EXPECT_TRUE(Times(q, q, kTrans).IsUnit(1e-14));
      back.AddMat2Sp(1, q, kTrans, s);
      EXPECT_TRUE(back.ApproxEqual(original, 1e-14));
    }
  }
  testing::internal::CaptureStderr();
  Parse<SpMatrix<float>>("[ 2 1 2 ]").PrintEigs("S");
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("of S are [ 1 3 ]"));
}

TEST(SmallCalls, FollowTheirFormulas) {
  using testing::ElementsAre;
  const auto u = Parse<Vector<float>>("[ 1 -2 ]"), v = Parse<Vector<float>>("[ 3 -3 ]");
  Matrix<float> plus(2, 2), minus(2, 2);
  plus.Set(10);
  AddOuterProductPlusMinus(2, u, v, &plus, &minus);
  EXPECT_THAT(Elements(plus), ElementsAre(16, 10, 10, 22));
  EXPECT_THAT(Elements(minus), ElementsAre(0, 6, 12, 0));

  CreateEigenvalueMatrix(Parse<Vector<float>>("[ 5 5 ]"), v, &plus);
  EXPECT_THAT(Elements(plus), ElementsAre(5, 3, -3, 5));
  EXPECT_ERROR(CreateEigenvalueMatrix(v, u, &plus), "not followed by its conjugate");

  const float packed[] = {1, 2, 3}, x[] = {1, 99, 10};
  float y[] = {1, 1};
  cblas_Xspmv(2, 2, packed, x, 2, 100, y, 1);
  EXPECT_THAT(y, ElementsAre(142, 164));
}

TEST_P(BatchedCopies, LeaveTheGaps) {
  const auto from = Parse<CuMatrix<float>>("[ 1 2 3 \n 4 5 6 ]");
  CuMatrix<float> to(3, 3);
  const int32 rows[] = {2, 0, 1}, cols[] = {2, 3, 1};
  const int32 from_strides[] = {from.Stride(), 3, 1}, to_strides[] = {to.Stride(), 3, 1};
  const float* sources[] = {from.Data(), nullptr, from.RowData(1) + 2};
  float* targets[] = {to.RowData(1) + 1, nullptr, to.Data()};
  cuda_batched_copy_mats(3, rows, cols, sources, from_strides, targets, to_strides);
  EXPECT_THAT(Elements(to), testing::ElementsAre(6, 0, 0, 0, 1, 2, 0, 4, 5));
}

TEST_P(BatchedCopies, InterleaveManyOfEachShape) {
  constexpr int32 kCount = 37, kCols = 101;
  for (const int32 most_rows : {5, 2700}) {
    const CuMatrix<double> from(Random(kCount * most_rows, kCols));
    CuMatrix<double> to(kCount * most_rows, kCols);
    std::vector<int32> rows, order(to.NumRows(), -1);
    std::vector<const double*> sources;
    std::vector<double*> targets;
    for (int32 i = 0; i < kCount; ++i) {
      rows.push_back(most_rows - i % 3);
      sources.push_back(from.RowData(i * most_rows));
      targets.push_back(to.RowData(i));
      for (int32 r = 0; r < rows[i]; ++r) order[r * kCount + i] = i * most_rows + r;
    }
    const std::vector<int32> cols(kCount, kCols), from_strides(kCount, from.Stride()),
        to_strides(kCount, kCount * to.Stride());
    cuda_batched_copy_mats(kCount, rows.data(), cols.data(), sources.data(), from_strides.data(),
                           targets.data(), to_strides.data());
    Matrix<double> expected(to.NumRows(), kCols);
    expected.CopyRows(ToHost(from), order);
    EXPECT_TRUE(expected.Equal(ToHost(to)));
  }
}

DOPPIO_RUN_ON_BOTH(BatchedCopies);

}  // namespace
}  // namespace doppio::test
