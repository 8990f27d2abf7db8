#include "doppio/kernels/cuda/plan.h"

#include "doppio/base/random.h"
#include "kernels/cuda/product-plan.h"
#include "support/testing.h"

namespace doppio::detail::kernels::cuda {
namespace {

constexpr int32 kMost = std::numeric_limits<int32>::max();

/// Calls check(shape, width) on the extremes, and on seeded shapes of every order of magnitude.
template <class Check>
void ForManyShapes(Check check) {
  std::vector<Shape> shapes = {{1, 1},      {1, kMost},     {kMost, 1},
                               {kMost, 32}, {65000, 64360}, {2000000, 1280}};
  const auto side = [](uint64 bits) {
    return static_cast<int32>(1 + (bits >> 8) % (1 << bits % 21));
  };
  for (uint64 i = 0; i < 2000; ++i) {
    const RandomBits bits = RandomStream{3, 0}.At(i);
    shapes.push_back({side(bits.low), side(bits.high)});
  }
  for (const Shape shape : shapes) {
    for (const int32 width : {1, 2, 4}) {
      SCOPED_TRACE(testing::Message()
                   << shape.rows << "x" << shape.cols << " in packs of " << width);
      check(shape, width);
    }
  }
}

/// Whether `count` pieces of `size` are just enough for `total`.
bool JustCovers(int64 count, int64 size, int64 total) { return count == CeilDiv(total, size); }

TEST(Divider, IsExact) {
  ForManyShapes([](Shape shape, int32 /*width*/) {
    const Divider divider(shape.cols);
    for (const int32 quotient : {0, shape.rows / 3, shape.rows, kMost}) {
      for (const int32 remainder : {0, shape.cols / 2, shape.cols - 1}) {
        const Divider::Result result = divider.Divide(int64{quotient} * shape.cols + remainder);
        ASSERT_EQ(result.quotient, quotient);
        ASSERT_EQ(result.remainder, remainder);
      }
    }
  });
}

TEST(Divider, IsExactForAny32Bits) {
  ForManyShapes([](Shape shape, int32 /*width*/) {
    const auto divisor = static_cast<uint32>(shape.cols);
    for (const uint32 n : {0U, divisor - 1, divisor, static_cast<uint32>(shape.rows), ~0U}) {
      const Divider::Result result = Divider(shape.cols).Divide(n);
      ASSERT_EQ(static_cast<uint32>(result.quotient), n / divisor);
      ASSERT_EQ(static_cast<uint32>(result.remainder), n % divisor);
    }
  });
}

TEST(Plan, FlatCoversEveryPack) {
  ForManyShapes([](Shape shape, int32 width) {
    const FlatPlan plan = PlanFlat(shape, width, 2);
    ASSERT_TRUE(JustCovers(plan.packs_per_row.Divisor(), width, shape.cols));
    ASSERT_EQ(plan.packs, int64{shape.rows} * plan.packs_per_row.Divisor());
    ASSERT_TRUE(JustCovers(plan.blocks, int64{2} * kBlockThreads, plan.packs));
    ASSERT_THAT(BlocksWithEqualIterations(plan.blocks, 100),
                testing::AllOf(testing::Ge(1), testing::Le(100)));
  });
}

TEST(Plan, RunsAndRowsHoldWholeGroups) {
  ForManyShapes([](Shape shape, int32 width) {
    const int32 group = 1 + shape.rows % kMaxShortGroup;
    shape.cols = std::max(shape.cols / group, 1) * group;
    const GroupPlan plan = PlanShortGroups(shape, group, width);
    const int64 padded = int64{plan.flat.packs_per_row.Divisor()} * width;
    ASSERT_GE(padded, shape.cols);
    ASSERT_EQ(padded, int64{plan.groups_per_row.Divisor()} * group);
    ASSERT_EQ(plan.flat.run * width, plan.groups_per_run * group);
    ASSERT_LE(plan.flat.run * width, kGroupStage);
    ASSERT_TRUE(JustCovers(plan.flat.blocks, plan.flat.run * width, padded * shape.rows));
  });
}

void CheckTiles(const TilePlan& plan, int32 width) {
  ASSERT_EQ(plan.threads_x * plan.threads_y, kBlockThreads);
  ASSERT_LE(plan.threads_x, kWarp);
  ASSERT_TRUE(JustCovers(plan.strips.Divisor(), int64{plan.threads_x} * width,
                         int64{plan.shape.cols} + plan.lead));
  ASSERT_TRUE(JustCovers(plan.bands, plan.band_rows, plan.shape.rows));
  ASSERT_EQ(plan.blocks, int64{plan.strips.Divisor()} * plan.bands);
  // A transposed operand is loaded in aligned packs down the rows.
  ASSERT_TRUE(plan.bands == 1 || plan.band_rows % kTileRows == 0);
}

TEST(Plan, TilesCoverTheMatrixInAtMostTwoPasses) {
  ForManyShapes([](Shape shape, int32 width) {
    const TilePlan tiles = PlanTransposed(shape, width, shape.rows % kWarp);
    CheckTiles(tiles, width);
    ASSERT_TRUE(width == 1 || tiles.lead == 0);
    const TilePlan fewer = InFewerBands(tiles, 1000);
    CheckTiles(fewer, width);
    ASSERT_TRUE(fewer.blocks <= 1000 || fewer.bands == 1);
    for (const bool transposed : {false, true}) {
      const TilePlan plan = PlanReduceCols(shape, width, transposed);
      CheckTiles(plan, width);
      ASSERT_LE(plan.blocks, kMost);
      ASSERT_EQ(PlanReduceCols({plan.bands, shape.cols}, 2, false).bands, 1);
    }
  });
}

TEST(Plan, RowGroupsAreWholeWarpsOrPartsOfOne) {
  ForManyShapes([](Shape shape, int32 width) {
    const RowPlan plan = PlanRows(shape.rows, shape.cols, width, 8);
    ASSERT_TRUE(kWarp % plan.row_group == 0 ||
                (plan.row_group % kWarp == 0 && plan.row_group <= kMaxRowGroup));
    ASSERT_EQ(plan.row_group * plan.rows_per_block % kWarp, 0);
    ASSERT_TRUE(plan.row_group <= kWarp || plan.rows_per_block == 1);
    ASSERT_TRUE(JustCovers(plan.blocks, plan.rows_per_block, shape.rows));
    ASSERT_TRUE(JustCovers(plan.packs_per_thread, int64{plan.row_group} * width, shape.cols));
    ASSERT_TRUE(plan.packs_per_thread <= 8 || plan.row_group == kMaxRowGroup);
    ASSERT_EQ(plan.row_group, PlanRows(1, shape.cols, width, 8).row_group);
  });
}

TEST(Plan, SpansAreWholePacks) {
  ForManyShapes([](Shape shape, int32 width) {
    const int32 span = ReducedSpan(shape.cols);
    ASSERT_TRUE(span == shape.cols || (span < shape.cols && span % width == 0));
  });
}

TEST(Plan, BlockGroupsRunTogetherAndCoverTheirRows) {
  ForManyShapes([](Shape shape, int32 width) {
    for (const int32 resident : {1, 20, 264, 2048}) {
      const int32 max_span = kMaxRowGroup * 8 * width;
      const BlockGroupPlan plan = PlanBlockGroups(shape, max_span, resident);
      ASSERT_THAT(plan.block_groups, testing::AllOf(testing::Ge(1), testing::Le(shape.rows)));
      ASSERT_LE(plan.block_groups * plan.members, resident);
      ASSERT_LE(plan.members, kMaxRowGroup);
      ASSERT_GE(int64{plan.members} * plan.span, shape.cols);
      ASSERT_TRUE(plan.members == 1 || plan.span % width == 0);
      ASSERT_TRUE(plan.span <= max_span || plan.members == std::min(resident, kMaxRowGroup));
    }
  });
}

TEST(Plan, OnlyLargeMatricesAreFetchedAhead) {
  EXPECT_EQ(RowsToLookAhead({1024, 1024}, 8), 0);
  EXPECT_GT(RowsToLookAhead({8192, 8192}, 4), 0);
  EXPECT_EQ(RowsToLookAhead({kMost, kMost}, 16), 1);
}

TEST(Plan, OnlySmallProductsBypassCublas) {
  EXPECT_TRUE(IsSmallProduct({128, 800}, 195, 4));
  EXPECT_TRUE(IsSmallProduct({128, 80}, 800, 4));
  EXPECT_TRUE(IsSmallProduct({128, 80}, 448, 8));
  EXPECT_FALSE(IsSmallProduct({1280, 800}, 33, 4));
  EXPECT_FALSE(IsSmallProduct({512, 3000}, 300, 4));
  EXPECT_FALSE(IsSmallProduct({4, 4}, 100000, 4));
  EXPECT_FALSE(IsSmallProduct({kMost, kMost}, kMost, 4));
  EXPECT_FALSE(IsSmallProduct({kMost, kMost}, kMost, 8));
  EXPECT_FALSE(IsSmallProduct({1 << 30, 1 << 30}, 1 << 30, 8));
}

TEST(Plan, OnlyLongProductsAreCutIntoParts) {
  EXPECT_EQ(ProductPart({512, 80}, 3000), 6 * kProductStep);
  EXPECT_EQ(ProductPart({128, 80}, 800), 2 * kProductStep);
  EXPECT_EQ(ProductPart({512, 300}, 3000), 3000);
  EXPECT_EQ(ProductPart({256, 256}, 800), 800);
  EXPECT_EQ(ProductPart({1, 1}, kMost), kMost);
}

}  // namespace
}  // namespace doppio::detail::kernels::cuda
