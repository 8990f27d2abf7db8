#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using ArraysAndValues = OnBoth;

template <class T>
std::vector<T> Contents(const CuArrayBase<T>& array) {
  std::vector<T> values;
  array.CopyToVec(&values);
  return values;
}

TEST_P(ArraysAndValues, ArraysCopyMoveAndResize) {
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

TEST_P(ArraysAndValues, ArraysHoldAnyPlainType) {
  const std::vector<std::pair<double, char>> values = {{0.5, 'a'}, {-1, 'b'}};
  const CuArray<std::pair<double, char>> array(values);
  EXPECT_EQ(Contents(array), values);
  EXPECT_EQ(array.Min(), values[1]);
}

TEST_P(ArraysAndValues, ArraysOfIntegersCompute) {
  CuArray<int32> a(3);
  a.Set(7);
  EXPECT_EQ(a.Min(), 7);
  a.Sequence(-1);
  a.Add(3);
  EXPECT_EQ(a.Max(), 4);
  EXPECT_EQ(Printed(Reread<CuArray<int32>>(a, true)), "[ 2 3 4 ]\n");
  CuArray<float> other(std::vector<float>{2, 5});
  EXPECT_EQ(other.Max(), 5);
  EXPECT_ERROR(other.Set(1), "only an array of int32");
  EXPECT_ERROR(CuArray<int32>().Min(), "empty");
}

TEST_P(ArraysAndValues, ArraysAssignAndSwap) {
  CuArray<Int32Pair> a;
  CuArray<Int32Pair> b;
  a = {{2, 0}, {1, 9}};
  b = a;
  a.CopyFromVec({{1, 8}});
  a.Swap(&b);
  const CuSubArray<Int32Pair> last(a.Data() + 1, 1);
  CuSubArray<Int32Pair>(last).CopyFromArray(b);
  b = std::move(a);
  std::array<Int32Pair, 2> pairs{};
  b.CopyToHost(pairs.data());
  EXPECT_EQ(pairs[1].second, 8);
  EXPECT_TRUE(pairs[1] < pairs[0]);
}

TEST_P(ArraysAndValues, ValuesStandForOneElement) {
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

DOPPIO_RUN_ON_BOTH(ArraysAndValues);

}  // namespace
}  // namespace doppio::test
