#include "doppio/kernels/overlap.h"

#include <bitset>
#include <random>

#include "support/testing.h"

namespace doppio::test {
namespace {

TEST(Overlap, HoldsExactlyForViewsWithAnElementInCommon) {
  std::array<float, 256> memory{};
  std::mt19937 random(1);
  const auto draw = [&](int32 below) { return static_cast<int32>(random() % below); };
  int overlapping = 0, interleaved = 0;
  for (int trial = 0; trial < 50000; ++trial) {
    std::array<detail::View<float>, 2> views;
    std::array<std::bitset<256>, 2> elements;
    const int32 usual_stride = draw(14);
    for (int i = 0; i < 2; ++i) {
      const int32 first = draw(40), rows = draw(7), cols = draw(6);
      const int32 stride = trial % 2 == 0 ? usual_stride : draw(14);
      views[i] = {&memory[first], {rows, cols}, stride};
      for (int32 e = 0; e < rows * cols; ++e) elements[i].set(first + e / cols * stride + e % cols);
    }
    const bool expected = (elements[0] & elements[1]).any();
    const detail::Extent a = views[0], b = views[1];
    ASSERT_EQ(detail::Overlap(a, b), expected) << trial;
    ASSERT_EQ(detail::AnyOverlap({a, {}, b}), expected) << trial;
    overlapping += expected ? 1 : 0;
    interleaved += !expected && a.begin < b.end && b.begin < a.end ? 1 : 0;
  }
  EXPECT_GT(overlapping, 5000);
  EXPECT_GT(interleaved, 2000);
}

}  // namespace
}  // namespace doppio::test
