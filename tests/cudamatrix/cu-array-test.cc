#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using Containers = OnBoth;

template <class T>
std::vector<T> Contents(const CuArrayBase<T>& array) {
  std::vector<T> values;
  array.CopyToVec(&values);
  return values;
}

TEST_P(Containers, ArraysCopyMoveAndResize) {
  CuArray<int32> array(std::vector<int32>{1, 2, 3, 4});
  const CuArray<int32> copy = array;
  CuSubArray<int32>(array, 1, 2).SetZero();
  EXPECT_THAT(Contents(array), ElementsAre(1, 0, 0, 4));
  EXPECT_THAT(Contents(copy), ElementsAre(1, 2, 3, 4));
  array.CopyFromArray(CuSubArray<int32>(array, 2, 2));
  const int32* data = array.Data();
  CuArray<int32> moved = std::move(array);
  EXPECT_EQ(moved.Data(), data);
  EXPECT_THAT(Contents(moved), ElementsAre(0, 4));
  moved.Resize(3);
  EXPECT_THAT(Contents(moved), ElementsAre(0, 0, 0));
  moved.Destroy();
  EXPECT_EQ(moved.Dim(), 0);
  EXPECT_ERROR(CuSubArray<int32>(copy, 3, 2), "2 elements from 3 on do not lie within 4");
  EXPECT_ERROR(CuSubArray<int32>(copy, 0, 2).CopyFromVec({1}), "has 1 elements but must have 2");
}

TEST_P(Containers, ArraysHoldAnyPlainType) {
  const std::vector<std::pair<double, char>> values = {{0.5, 'a'}, {-1, 'b'}};
  EXPECT_EQ(Contents(CuArray<std::pair<double, char>>(values)), values);
}

TEST_P(Containers, ValuesStandForOneElement) {
  CuMatrix<double> a(2, 2);
  CuVector<double> v(1);
  EXPECT_EQ(a(0, 1) = 3, 3);
  EXPECT_EQ(a(0, 1) += 2, 5);
  v(0) = a(0, 1);
  a(1, 0) = v(0);
  a(1, 0) -= 1;
  EXPECT_THAT(Elements(a), ElementsAre(0, 5, 4, 0));
  EXPECT_EQ(std::as_const(v)(0), 5);
}

DOPPIO_RUN_ON_BOTH(Containers);

}  // namespace
}  // namespace doppio::test
