// The recipes of docs/fused.md for handing a matrix to Eigen and back.

#include <Eigen/Core>

#include "support/testing.h"

namespace doppio::test {
namespace {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

TEST(Eigen, SharesElementsBothWays) {
  auto a = Parse<Matrix<float>>("[ 1 2 3; 4 5 6 ]");
  Eigen::Map<RowMajor, 0, Eigen::OuterStride<>> shared(a.Data(), a.NumRows(), a.NumCols(),
                                                       Eigen::OuterStride<>(a.Stride()));
  shared.col(2) *= 2;
  EXPECT_THAT(Elements(a), testing::ElementsAre(1, 2, 6, 4, 5, 12));

  RowMajor by_rows = shared;
  const SubMatrix<float> view(by_rows.data(), by_rows.rows(), by_rows.cols(),
                              by_rows.outerStride());
  EXPECT_EQ(Elements(view), Elements(a));

  Eigen::MatrixXf by_cols = shared;
  const SubMatrix<float> flipped(by_cols.data(), by_cols.cols(), by_cols.rows(),
                                 by_cols.outerStride());
  EXPECT_EQ(Elements(CuMatrix<float>(flipped, kTrans)), Elements(a));
}

}  // namespace
}  // namespace doppio::test
