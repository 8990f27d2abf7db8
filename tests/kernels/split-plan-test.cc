// The planning of split products, which needs no GPU.

#include <random>
#include <set>
#include <tuple>

#include "kernels/split-gemm/job.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

namespace split = detail::kernels::split;

constexpr int32 kHopperMultiprocessors = 132;

/// The (product, row, column, step) that the blocks do; each must come only once.
size_t CountStepsDone(const split::Problem& problem, const split::Plan& plan) {
  const detail::Shape sides = split::Sides(problem.result, plan.swapped);
  split::Job job{};
  job.right.steps = static_cast<int32>(detail::CeilDiv(problem.inner, split::kStep));
  job.parts = plan.parts;
  job.tiles = Tiles(problem, plan);
  job.right.tiles = static_cast<int32>(detail::CeilDiv(sides.cols, plan.width));
  job.cut_tiles = CutTiles(problem, plan, kHopperMultiprocessors);
  job.whole_tiles = job.tiles.Size() * problem.count - job.cut_tiles;
  job.lower = problem.lower;
  std::set<std::tuple<int32, int32, int32, int32>> done;
  for (uint32 index = 0; index < job.Pieces(); ++index) {
    const split::Piece piece = job.PieceAt(index);
    const auto [product, row, col] = piece.tile;
    EXPECT_LT(product, problem.count);
    EXPECT_LT(row * split::kHeight, sides.rows);
    EXPECT_LE(col, problem.lower ? row : job.right.tiles - 1);
    EXPECT_LT(piece.first_step, piece.end_step);
    for (int32 step = piece.first_step; step < piece.end_step; ++step) {
      EXPECT_TRUE(done.emplace(product, row, col, step).second);
    }
  }
  return done.size();
}

TEST(SplitPlan, PiecesCoverEachStepOfEachTileOnce) {
  EXPECT_EQ(CountStepsDone({{300, 1000}, 640}, {false, 32, 3}), 3 * 32 * 10);
  EXPECT_EQ(CountStepsDone({{300, 1000}, 65, 5}, {true, 96, 2}), 5 * 8 * 4 * 2);
  for (int32 side = 1; side <= 30; ++side) {
    const split::Problem problem{{side * 128 - 5, side * 128 - 5}, 128, 1, /*lower=*/true};
    EXPECT_EQ(CountStepsDone(problem, {false, 128, 1 + side % 2}), side * (side + 1));
  }
}

TEST(SplitPlan, TakesLargeProductsAndLeavesThinOnes) {
  EXPECT_TRUE(Choose(split::Problem{{1024, 1024}, 1024}, kHopperMultiprocessors));
  EXPECT_TRUE(Choose(split::Problem{{256, 256}, 2048, 6}, kHopperMultiprocessors));
  EXPECT_TRUE(Choose(split::Problem{{300, 300}, 4096, 1, /*lower=*/true}, kHopperMultiprocessors));
  EXPECT_FALSE(Choose(split::Problem{{128, 128}, 64, 1, /*lower=*/true}, kHopperMultiprocessors));
  EXPECT_FALSE(Choose(split::Problem{{4, 8192}, 8192}, kHopperMultiprocessors));
  EXPECT_FALSE(Choose(split::Problem{{8192, 8192}, 2}, kHopperMultiprocessors));
}

TEST(SplitPlan, TheCopyEngineGetsOnlyAlignedFactors) {
  split::Problem problem{{14000, 160}, 1536};
  const auto reads_a = [&] {
    const split::Plan plan =
        Choose(problem, kHopperMultiprocessors).value_or(split::Plan{true, 0, 0});
    return !plan.swapped && !plan.left_in_slabs;
  };
  EXPECT_TRUE(reads_a());
  problem.a_is_aligned = false;
  EXPECT_FALSE(reads_a());
}

TEST(SplitPlan, ScratchIsBoundedAtAnySize) {
  std::mt19937 random(1);
  const auto side = [&] { return static_cast<int32>(std::exp2(random() % 2400 / 100.0)); };
  for (int trial = 0; trial < 20000; ++trial) {
    const bool lower = trial % 4 == 0;
    const int32 rows = side();
    const split::Problem problem{
        {rows, lower ? rows : side()}, side(), trial % 4 == 1 ? side() % 65535 + 1 : 1, lower};
    if (static_cast<double>(problem.result.Size()) * problem.count > 0x1p36) continue;
    const std::optional<split::Plan> plan = Choose(problem, kHopperMultiprocessors);
    if (!plan) continue;
    ASSERT_GT(PanelSteps(problem, *plan, kHopperMultiprocessors), 0);
    ASSERT_LE(PanelSteps(problem, *plan, kHopperMultiprocessors) * StepBytes(problem, *plan),
              split::kMaxSlabBytes);
    ASSERT_LE(CutTiles(problem, *plan, kHopperMultiprocessors) * plan->parts,
              2 * kHopperMultiprocessors);
    ASSERT_TRUE(!lower || (plan->width == split::kHeight && !plan->swapped));
  }
}

}  // namespace
}  // namespace doppio::test
