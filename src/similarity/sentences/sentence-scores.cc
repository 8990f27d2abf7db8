#include "doppio/similarity/sentence-scores.h"

#include <numeric>

#include "matrix/bodies.h"

namespace doppio {

template <class Real, class Space>
std::vector<double> StsScores(const MatrixOps<Real, Space>& m) {
  CheckMayWait(Space{});
  const int32 n = m.NumRows(), pairs = n / 2;
  DOPPIO_CHECK(n > 0 && n % 2 == 0 && m.NumCols() == n,
               "the matrix is {}x{}, not square with two rows for each pair", n, m.NumCols());
  const auto block = [&](int32 row, int32 rows, int32 col) {
    return MatrixRef<Real, Space>({m.View().Row(row) + col, {rows, n - col}, m.View().stride});
  };
  const auto diagonal_from = [&](int32 col) {
    DenseVector<Real, Space> values(n - col);
    values.CopyDiagFromMat(block(0, n - col, col));
    return Vector<double>(values);
  };
  const Vector<double> own = diagonal_from(0), across = diagonal_from(pairs);
  const DenseVector<double, Space> own_there(own);
  Vector<double> spreads(n);
  constexpr int32 kBandRows = 256;
  for (int32 first = 0; first < n; first += kBandRows) {
    const int32 rows = std::min(kBandRows, n - first);
    Dense<double, Space> d(block(first, rows, 0));
    d.AddVecToRows(-0.5, own_there);
    d.AddVecToCols(-0.5, DenseVector<double, Space>(own.Range(first, rows)));
    d.ApplyPowAbs(1);
    DenseVector<double, Space> means(rows);
    means.AddColSumMat(1.0 / n, d, 0);
    spreads.Range(first, rows).CopyFromVec(means);
  }
  std::vector<double> scores(pairs);
  for (int32 i = 0; i < pairs; ++i) {
    const double d = across(i) - (own(i) + own(i + pairs)) / 2;
    scores[i] = std::exp(d / std::sqrt(spreads(i) * spreads(i + pairs)));
  }
  return scores;
}

double PearsonCorrelation(const std::vector<double>& x, const std::vector<double>& y) {
  DOPPIO_CHECK(x.size() == y.size() && !x.empty(), "the lists have {} and {} values", x.size(),
               y.size());
  // Measured from its first value, a constant list is exactly 0.
  const auto centred = [](std::vector<double> values) {
    const double first = values[0];
    for (double& value : values) value -= first;
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
    for (double& value : values) value -= mean;
    return values;
  };
  const auto dot = [](const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  };
  const std::vector<double> a = centred(x), b = centred(y);
  return dot(a, b) / std::sqrt(dot(a, a) * dot(b, b));
}

#define DOPPIO_INSTANTIATE(Real, Space) \
  template std::vector<double> StsScores(const MatrixOps<Real, Space>&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)
#undef DOPPIO_INSTANTIATE

}  // namespace doppio
