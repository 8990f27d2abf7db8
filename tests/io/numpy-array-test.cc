#include "doppio/io/numpy-array.h"

#include <sstream>

#include "io/numpy/npy.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

template <class Real>
NumpyArray<Real> ArrayFrom(const std::string& bytes) {
  std::istringstream in(bytes);
  NumpyArray<Real> array;
  array.Read(in, /*binary=*/true);
  return array;
}

TEST(NumpyArray, HoldsAMatrixOrAVector) {
  using testing::ElementsAre;
  const auto a = Parse<Matrix<float>>("[ 1 2 3 \n 4 5 6 ]");
  std::ostringstream matrix_file, vector_file;
  NumpyArray<float>(a).Write(matrix_file, true);
  NumpyArray<float>(a.Row(1)).Write(vector_file, true);
  const auto matrix = ArrayFrom<float>(matrix_file.str());
  EXPECT_THAT(matrix.Shape(), ElementsAre(2, 3));
  EXPECT_TRUE(a.Equal(SubMatrix<float>(matrix)));
  EXPECT_ERROR(static_cast<void>(SubVector<float>(matrix)), "a matrix, not a vector");
  auto vector = ArrayFrom<double>(vector_file.str());
  vector[0] = 7;
  EXPECT_THAT(Elements(SubVector<double>(vector)), ElementsAre(7, 5, 6));

  std::string columns = matrix_file.str();
  columns.replace(columns.find("False"), 5, "True ");
  const auto turned = ArrayFrom<float>(columns);
  EXPECT_THAT(std::vector(turned.begin(), turned.end()), ElementsAre(1, 3, 5, 2, 4, 6));

  EXPECT_ERROR(ArrayFrom<float>(detail::NpyPreamble("<f4", {1, 1, 0})), "(1, 1, 0)");
  EXPECT_ERROR(ArrayFrom<float>(matrix_file.str().substr(0, 140)), "end too early");
  EXPECT_ERROR(matrix.Write(matrix_file, false), "no text form");
}

}  // namespace
}  // namespace doppio::test
