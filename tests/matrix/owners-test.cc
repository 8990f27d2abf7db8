// Construction, assignment, resizing and views.

#include <type_traits>

#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using Owners = OnBoth;

static_assert(std::is_nothrow_move_constructible_v<CuMatrix<float>>);
static_assert(std::is_nothrow_move_assignable_v<Vector<double>>);
static_assert(!std::is_copy_assignable_v<CuSubMatrix<float>>);
static_assert(!std::is_convertible_v<Matrix<float>, CuMatrix<float>>);
static_assert(std::is_convertible_v<Vector<float>, CuVector<float>>);

template <class A, class B>
concept CanAdd = requires(A a, B b) {
  a.AddMat(1, b);
};
static_assert(CanAdd<CuMatrix<float>, CuSubMatrix<float>> &&
              !CanAdd<CuMatrix<float>, Matrix<float>>);

template <class Mat>
void CheckMatrixOwner() {
  auto a = Parse<Mat>("[ 1 2 3 ; 4 5 6 ]");
  Mat copy = a;
  copy.Scale(2);
  EXPECT_EQ(a.Sum(), 21);

  const auto* data = a.Data();
  Mat moved = std::move(a);
  copy.Swap(&moved);
  EXPECT_EQ(copy.Data(), data);
  a = std::move(copy);
  EXPECT_EQ(a.Data(), data);
  a.Resize(2, 3, kUndefined);
  EXPECT_EQ(a.Data(), data);

  a = *&a;
  a.Transpose();
  EXPECT_THAT(Elements(a), ElementsAre(1, 4, 2, 5, 3, 6));
  a = a.Range(1, 2, 1, 1);
  EXPECT_THAT(Elements(a), ElementsAre(5, 6));
  a.Resize(2, 1);
  EXPECT_THAT(Elements(a), ElementsAre(0, 0));
  a.Resize(2, 1, kSetZero, kStrideEqualNumCols);
  EXPECT_EQ(a.Stride(), 1);
  a.Resize(0, 0);
  EXPECT_EQ(a.Data(), nullptr);
  EXPECT_EQ(a.Stride(), 0);
  EXPECT_ERROR(a.Resize(0, 3), "cannot be 0x3");

  std::vector<Mat> many;
  for (int32 i = 1; i < 20; ++i) many.emplace_back(i, 2).Set(i);
  EXPECT_EQ(many[2].Sum(), 18);
}

template <class Vec>
void CheckVectorOwner() {
  auto v = Parse<Vec>("[ 1 2 3 4 ]");
  Vec copy = v;
  copy.Scale(2);
  const auto* data = v.Data();
  Vec moved = std::move(v);
  EXPECT_EQ(moved.Data(), data);
  v = moved;
  v = *&v;
  v = v.Range(1, 2);
  EXPECT_THAT(Elements(v), ElementsAre(2, 3));
  v.Resize(2);
  EXPECT_THAT(Elements(v), ElementsAre(0, 0));
  EXPECT_ERROR(v.Resize(-1), "-1 is negative");
}

TEST_P(Owners, CopyMoveAndResize) {
  CheckMatrixOwner<Matrix<float>>();
  CheckMatrixOwner<CuMatrix<double>>();
  CheckVectorOwner<Vector<double>>();
  CheckVectorOwner<CuVector<float>>();
}

TEST_P(Owners, OnlyHostClassesKeepDataOnResize) {
  auto a = Parse<Matrix<float>>("[ 1 2 3 ; 4 5 6 ]");
  a.Resize(3, 2, kCopyData);
  EXPECT_THAT(Elements(a), ElementsAre(1, 2, 4, 5, 0, 0));
  Vector<float> v(a.Row(1));
  v.Resize(3, kCopyData);
  EXPECT_THAT(Elements(v), ElementsAre(4, 5, 0));
  EXPECT_ERROR(CuMatrix<float>(a).Resize(1, 1, kCopyData), "host classes only");
}

TEST_P(Owners, ViewsWriteThroughAndAreChecked) {
  const CuMatrix<float> a(3, 4);
  a.Range(1, 2, 1, 2).Set(1);
  a.Row(2).Range(2, 2).Add(2);
  EXPECT_THAT(Elements(a), ElementsAre(0, 0, 0, 0, 0, 1, 1, 0, 0, 1, 3, 2));
  EXPECT_EQ(a.Range(7, 0, 7, 0).NumRows(), 0);
  EXPECT_ERROR(a.RowRange(2, 2), "2 rows from 2 on do not lie within 3");
  EXPECT_ERROR(a.ColRange(0, 0), "cannot be 3x0");
  EXPECT_ERROR(a.Row(3), "3 is not among the 3 rows");
  EXPECT_ERROR(a(0, -1), "-1 is not among the 4 columns");
  EXPECT_ERROR(SubMatrix<float>(nullptr, 2, 4, 3), "stride is 3");
}

TEST_P(Owners, RawViewsMayOverlap) {
  const auto v = Parse<CuVector<float>>("[ 1 2 3 4 ]");
  EXPECT_THAT(Elements(Matrix<float>(CuSubMatrix<float>(v.Data(), 3, 2, 1))),
              ElementsAre(1, 2, 2, 3, 3, 4));
  EXPECT_EQ(CuSubMatrix<float>(v.Data(), 5, 4, 0).Sum(), 50);
}

template <class To, class From>
void CheckCopies() {
  for (const MatrixTransposeType t : {kNoTrans, kTrans}) {
    Matrix<float> values(37, 70);
    values.SetRandn();
    const From source(values);
    const Matrix<float> expected(values.Range(1, 35, 3, 66), t);
    EXPECT_EQ(Elements(To(source.Range(1, 35, 3, 66), t)), Elements(expected));
    const To wider(expected.NumRows(), expected.NumCols() + 2);
    auto inside = wider.ColRange(1, expected.NumCols());
    source.Range(1, 35, 3, 66).CopyToMat(&inside, t);
    EXPECT_EQ(Elements(inside), Elements(expected));
    EXPECT_EQ(wider.ColRange(wider.NumCols() - 1, 1).FrobeniusNorm(), 0);
    inside.CopyRowsFromVec(source.Row(2).Range(0, inside.NumCols()));
    EXPECT_EQ(Elements(inside.Row(20)), Elements(values.Row(2).Range(0, inside.NumCols())));
  }
}

template <class To>
void CheckCopiesFromAll() {
  CheckCopies<To, Matrix<float>>();
  CheckCopies<To, Matrix<double>>();
  CheckCopies<To, CuMatrix<float>>();
  CheckCopies<To, CuMatrix<double>>();
}

TEST_P(Owners, CopiesCrossSpacesAndPrecisions) {
  CheckCopiesFromAll<Matrix<float>>();
  CheckCopiesFromAll<Matrix<double>>();
  CheckCopiesFromAll<CuMatrix<float>>();
  CheckCopiesFromAll<CuMatrix<double>>();
}

TEST_P(Owners, SwapCrossesSpaces) {
  auto host = Parse<Matrix<float>>("[ 1 2 ]");
  auto device = Parse<CuMatrix<float>>("[ 3 ; 4 ; 5 ]");
  device.Swap(&host);
  EXPECT_THAT(Elements(device), ElementsAre(1, 2));
  EXPECT_THAT(Elements(host), ElementsAre(3, 4, 5));
  Vector<float> host_vector(3);
  CuVector<float> device_vector = device.Row(0);
  device_vector.Swap(&host_vector);
  EXPECT_THAT(Elements(host_vector), ElementsAre(1, 2));
  EXPECT_EQ(device_vector.Dim(), 3);
}

TEST_P(Owners, ViewsTellTheirLayoutAndCopyShallowly) {
  const CuMatrix<float> a(3, 5, kSetZero, kStrideEqualNumCols);
  const MatrixDim dim = a.ColRange(1, 2).Dim();
  EXPECT_THAT((std::vector{dim.rows, dim.cols, dim.stride}), ElementsAre(3, 2, 5));
  EXPECT_EQ(a.SizeInBytes(), 60);
  EXPECT_TRUE(SameDim(a.ColRange(1, 2), a.ColRange(0, 2)));
  EXPECT_FALSE(SameDim(a, a.RowRange(0, 2)));
  const CuSubVector<float> row = a.Row(2);
  EXPECT_EQ(CuSubVector<float>(row).Data(), a.RowData(2));
  const Matrix<float> host(a);
  const SubMatrix<float> rows = host.RowRange(1, 2);
  const SubVector<float> first = SubMatrix<float>(rows).Row(0);
  EXPECT_EQ(SubVector<float>(first).Data(), host.RowData(1));
}

TEST_P(Owners, ViewsAreReadAndWrittenInPlace) {
  auto a = Parse<CuMatrix<float>>("[ 1 2; 3 4 ]");
  std::istringstream in("[ 5; 6 ] [ 1 1 ]");
  a.ColRange(1, 1).Read(in, /*binary=*/false);
  a.Row(0).Read(in, /*binary=*/false, /*add=*/true);
  EXPECT_EQ(Bytes(a.Row(0), false), " [ 2 6 ]\n");
  CuVector<float> v;
  CuVector<float>(a.Row(1)).Swap(&v);
  v.Range(0, 1).SetZero();
  Vector<double> host(2);
  v.CopyToVec(&host);
  EXPECT_THAT(Elements(host), ElementsAre(0, 6));
}

DOPPIO_RUN_ON_BOTH(Owners);

}  // namespace
}  // namespace doppio::test
