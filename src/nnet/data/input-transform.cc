#include "nnet/data/input-transform.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "doppio/matrix/matrix-lib.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

/// Weighted sums over the sample.
struct Moments {
  Matrix<double> by_class;  ///< of [x 1]
  Matrix<double> scatter;   ///< of x x'
};

Moments SumMoments(const Examples& sample, int32 dim, int32 classes) {
  constexpr size_t kBlockRows = 4096;
  Matrix<double> by_class(classes, dim + 1);
  CuMatrix<double> scatter(dim, dim);
  for (size_t first = 0; first < sample.examples.size(); first += kBlockRows) {
    const auto rows = static_cast<int32>(std::min(kBlockRows, sample.examples.size() - first));
    Matrix<double> block(rows, dim, kUndefined);
    for (int32 r = 0; r < rows; ++r) {
      const Example& example = sample.examples[first + r];
      SubVector<double> x = block.Row(r);
      std::copy_n(sample.features.RowData(example.row), dim, x.Data());
      double total = 0;
      for (const auto [id, weight] :
           std::span(sample.targets).subspan(example.first_target, example.targets)) {
        by_class.Row(id).Range(0, dim).AddVec(weight, x);
        by_class(id, dim) += weight;
        total += weight;
      }
      x.Scale(std::sqrt(total));
    }
    scatter.SymAddMat2(1, CuMatrix<double>(block), kTrans, 1);
  }
  scatter.CopyLowerToUpper();
  return {std::move(by_class), Matrix<double>(scatter)};
}

void SumOverRanks(const Cluster& cluster, Matrix<double>* a) {
  std::vector<double> elements(a->View().shape.Size());
  SubVector<double> flat(elements.data(), static_cast<int32>(elements.size()));
  flat.CopyRowsFromMat(*a);
  cluster.Sum(&elements);
  a->CopyRowsFromVec(flat);
}

Matrix<double> Times(const Matrix<double>& a, MatrixTransposeType ta, const Matrix<double>& b,
                     MatrixTransposeType tb) {
  Matrix<double> product(a.NumRows(), a.NumRows(), kUndefined);
  product.AddMatMat(1, a, ta, b, tb, 0);
  return product;
}

/// With S = P diag(s) P', it returns diag(f(s)) P'.
template <class Function>
Matrix<double> ScaledEigenvectors(const Matrix<double>& symmetric, Function f) {
  const int32 n = symmetric.NumRows();
  Vector<double> values(n);
  Matrix<double> vectors(n, n);
  SpMatrix<double>(symmetric, kTakeMean).Eig(&values, &vectors);
  SortSvd(&values, &vectors, nullptr, /*by_magnitude=*/false);
  for (int32 i = 0; i < n; ++i) values(i) = f(std::max(values(i), 0.0));
  Matrix<double> scaled(vectors, kTrans);
  scaled.MulRowsVec(values);
  return scaled;
}

}  // namespace

Matrix<float> EstimateInputTransform(const Examples& sample, int32 frames, int32 classes,
                                     const Cluster& cluster) {
  constexpr double kWithinClassShare = 1e-3;
  constexpr double kMaxSingularValue = 5;
  const int32 dim = CheckedInt("the width of the input transform",
                               int64{frames} * sample.features.NumCols(), 1, 8192);
  CheckedInt("that width times the number of classes", int64{dim} * classes, 1, kMaxWeights);
  auto [by_class, within] = SumMoments(sample, dim, classes);
  SumOverRanks(cluster, &by_class);
  SumOverRanks(cluster, &within);

  Vector<double> mean(dim + 1);
  mean.AddRowSumMat(1, by_class);
  const double total = mean(dim);
  mean.Scale(1 / total);
  const SubVector<double> centre = mean.Range(0, dim);
  for (int32 c = 0; c < classes; ++c) {
    if (by_class(c, dim) > 0) by_class.Row(c).Scale(1 / std::sqrt(by_class(c, dim) * total));
  }
  Matrix<double> between(dim, dim);
  between.AddMatMat(1, by_class.ColRange(0, dim), kTrans, by_class.ColRange(0, dim), kNoTrans, 0);
  within.Scale(1 / total);
  within.AddMat(-1, between);
  between.AddVecVec(-1, centre, centre);

  // The floor serves columns that are constant, or copies of others.
  const double floor = 1e-10 * (within.Trace() + between.Trace()) / dim + 1e-20;
  const Matrix<double> whiten =
      ScaledEigenvectors(within, [&](double s) { return 1 / std::sqrt(std::max(s, floor)); });
  const Matrix<double> shrink = ScaledEigenvectors(
      Times(Times(whiten, kNoTrans, between, kNoTrans), kNoTrans, whiten, kTrans),
      [](double b) { return std::sqrt((kWithinClassShare + b) / (1 + b)); });
  const Matrix<double> uncapped = Times(shrink, kNoTrans, whiten, kNoTrans);

  Vector<double> singular(dim);
  Matrix<double> u(dim, dim);
  Matrix<double> vt(dim, dim);
  uncapped.Svd(&singular, &u, &vt);
  singular.ApplyCeiling(kMaxSingularValue);
  u.MulColsVec(singular);
  Matrix<double> params(dim + 1, dim);
  params.RowRange(0, dim).CopyFromMat(Times(vt, kTrans, u, kTrans));
  params.Row(dim).AddMatVec(-1, params.RowRange(0, dim), kTrans, centre, 0);
  return Matrix<float>(params);
}

}  // namespace doppio::detail
