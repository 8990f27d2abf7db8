#include "doppio/base/random.h"

#include <algorithm>
#include <map>

#include "support/testing.h"

namespace doppio::detail {
namespace {

// The known answers published with Random123.
TEST(Random, IsPhilox) {
  const RandomBits zeros = RandomStream{0, 0}.At(0);
  EXPECT_EQ(zeros.low, 0xe169c58d6627e8d5);
  EXPECT_EQ(zeros.high, 0x9b00dbd8bc57ac4c);
  const RandomBits ones = RandomStream{~uint64{0}, ~uint64{0}}.At(~uint64{0});
  EXPECT_EQ(ones.low, 0x41c83b0e408f276d);
  EXPECT_EQ(ones.high, 0x6d5451fda20bc7c6);
}

TEST(Random, EveryPermutationIsAsLikely) {
  std::map<std::vector<int32>, int> counts;
  for (uint64 id = 0; id < 6000; ++id) ++counts[RandomPermutation(3, {7, id})];
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) {
    EXPECT_THAT(order, testing::UnorderedElementsAre(0, 1, 2));
    EXPECT_NEAR(count, 1000, 120);
  }
}

}  // namespace
}  // namespace doppio::detail
