#include "doppio/nnet/fisher-estimate.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "doppio/base/check.h"
#include "doppio/base/random.h"

namespace doppio::detail {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

constexpr double kLeastEigenvalue = 1e-10;
constexpr double kLeastShareOfLargest = 5e-4;

auto AsEigen(const MatrixBase<float>& a) {
  using Rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  return Eigen::Map<Rows, 0, Eigen::OuterStride<>>(a.View().data, a.NumRows(), a.NumCols(),
                                                   Eigen::OuterStride<>(a.Stride()));
}

ArrayXd Eigenvalues(const FisherSpectrum& spectrum) {
  return Eigen::Map<const ArrayXd>(spectrum.d.data(), std::ssize(spectrum.d));
}

/// sqrt(e): the length of each row of V.
ArrayXd RowLengths(const FisherSpectrum& spectrum) {
  const ArrayXd d = Eigenvalues(spectrum);
  const double beta = spectrum.rho * (1 + spectrum.alpha) + spectrum.alpha * d.sum() / spectrum.dim;
  return (1 + beta / d).rsqrt();
}

}  // namespace

FisherSpectrum InitialSpectrum(int32 rank, int32 dim, double alpha) {
  return {dim, alpha, kLeastEigenvalue, std::vector<double>(rank, kLeastEigenvalue)};
}

Matrix<float> InitialBasis(const FisherSpectrum& spectrum) {
  const ArrayXd lengths = RowLengths(spectrum);
  const auto rank = static_cast<int32>(lengths.size());
  Matrix<float> v(rank, spectrum.dim);
  for (int32 i = 0; i < rank; ++i) {
    SubVector<float> row = v.Row(i);
    for (int64 c = i; c < spectrum.dim; c += rank) row.Data()[c] = c == i ? 1.1F : 1;
    row.Scale(static_cast<float>(lengths[i]) / row.Norm(2));
  }
  return v;
}

Refresh RefreshSpectrum(const FisherSpectrum& old, const MatrixBase<float>& stats, int32 n,
                        double eta) {
  const int32 rank = stats.NumCols();
  const double a = eta / n;
  const double squares = stats(2 * rank, 0);
  const ArrayXd d = Eigenvalues(old);
  const ArrayXd g = (1 - eta) * (d + old.rho);
  const ArrayXd inverse_lengths = RowLengths(old).inverse();

  // Z = (R T)(R T)', for T the blend of the new data and F.
  MatrixXd z(rank, rank);
  for (int32 j = 0; j < rank; ++j) {
    for (int32 i = j; i < rank; ++i) {
      const double l = (double{stats(i, j)} + stats(j, i)) / 2;
      const double k = (double{stats(rank + i, j)} + stats(rank + j, i)) / 2;
      z(i, j) = z(j, i) = a * (a * k + l * (g[i] + g[j])) * inverse_lengths[i] * inverse_lengths[j];
    }
    z(j, j) += g[j] * g[j];
  }
  if (!z.allFinite() || !std::isfinite(squares)) {
    Fail<DivergenceError>("the data of a preconditioner are not finite, or are too large");
  }
  // Z goes with the fourth power of the data. Scaled, it can be solved in float, as Kaldi does, in
  // half the time.
  const double scale = std::max(z.trace(), std::numeric_limits<double>::min());
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver((z / scale).cast<float>());
  const ArrayXd c = solver.eigenvalues().cast<double>() * scale;
  std::vector<int32> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int32 i, int32 j) { return std::abs(c[i]) > std::abs(c[j]); });

  const double least_c = std::pow((1 - eta) * old.rho, 2);
  Refresh next{old, Matrix<float>(rank, 2 * rank, kUndefined),
               c[order.front()] > 1e6 * c[order.back()] || c.minCoeff() < least_c};
  ArrayXd sigma(rank);
  for (int32 i = 0; i < rank; ++i) sigma[i] = std::sqrt(std::max(c[order[i]], least_c));

  // The new spectrum keeps the trace of T.
  const double rho =
      (a * squares + (1 - eta) * (old.dim * old.rho + d.sum()) - sigma.sum()) / (old.dim - rank);
  const double floor = std::max(kLeastEigenvalue, kLeastShareOfLargest * sigma.maxCoeff());
  next.spectrum.rho = std::max(rho, floor);
  for (int32 i = 0; i < rank; ++i) next.spectrum.d[i] = std::max(sigma[i] - rho, floor);

  const ArrayXd row_scales = RowLengths(next.spectrum) / sigma;
  for (int32 i = 0; i < rank; ++i) {
    float* row = next.mixture.RowData(i);
    for (int32 j = 0; j < rank; ++j) {
      const double weight = row_scales[i] * solver.eigenvectors()(j, order[i]) * inverse_lengths[j];
      row[j] = static_cast<float>(weight * g[j]);
      row[rank + j] = static_cast<float>(weight * a);
    }
  }
  return next;
}

bool IsOrthonormal(const FisherSpectrum& spectrum, const MatrixBase<float>& gram) {
  const ArrayXd lengths = RowLengths(spectrum);
  for (int32 i = 0; i < gram.NumRows(); ++i) {
    for (int32 j = 0; j <= i; ++j) {
      const double deviation = gram(i, j) / (lengths[i] * lengths[j]) - (i == j ? 1 : 0);
      if (!(std::abs(deviation) <= 1e-3)) return false;
    }
  }
  return true;
}

// Kaldi tries the Cholesky factor C of R R' first. C^-1 R is what Gram-Schmidt gives, so in double
// one method serves for both.
void Orthonormalize(const FisherSpectrum& spectrum, MatrixBase<float>* v) {
  v->OrthogonalizeRows();
  AsEigen(*v) = RowLengths(spectrum).cast<float>().matrix().asDiagonal() * AsEigen(*v);
}

}  // namespace doppio::detail
