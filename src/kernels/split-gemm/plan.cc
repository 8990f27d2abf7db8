#include "kernels/split-gemm/plan.h"

#include <cmath>
#include <utility>

namespace doppio::detail::kernels::split {
namespace {

// Times are in microseconds. Their constants are fitted to an H200's times for all the plans of 500
// random shapes, and are typically within 5% of those. Nine estimates in ten for cuBLAS are within
// 35%.

/// What a launch costs the host, and a call of cuBLAS; which takes a second launch if the inner
/// side is long.
constexpr double kLaunchTime = 3.4;
constexpr double kCublasCallTime = 11;
constexpr double kLongCublasCallTime = 13;

struct Times {
  double quick;    ///< with every step in that form
  double doubles;  ///< or in the double form, which is the slowest
  double share;    ///< of the multiprocessors that it holds
};

Times Estimate(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  const auto real = [](int64 count) { return static_cast<double>(count); };
  const int64 steps = CeilDiv(problem.inner, kStep);
  const int64 cut = CutTiles(problem, plan, multiprocessors);
  const int64 whole = Tiles(problem, plan).Size() * problem.count - cut;
  const int64 parts = cut * plan.parts;
  const double whole_rounds = real(CeilDiv(whole, multiprocessors));
  const double cut_rounds = real(CeilDiv(parts, multiprocessors));
  const double longest = whole_rounds * real(steps) + cut_rounds * real(CeilDiv(steps, plan.parts));
  const double width = plan.width / 32.0;

  const double splitting = 0.42e-6 * real(StepBytes(problem, plan) * steps);
  const double storing = 0.44e-6 * real(problem.result.Size() * problem.count) +
                         0.27 * (whole_rounds + cut_rounds) * width;
  const double summing =
      cut == 0 ? 0 : 1.8 + 0.01 * plan.parts + 0.76e-6 * real(parts * kHeight * plan.width);
  const double panels = real(CeilDiv(steps, PanelSteps(problem, plan, multiprocessors)));
  const double others = splitting + panels * (4.4 + storing + summing);
  const double skipped = (problem.inner - 1) % kStep < kStep / 2 ? whole_rounds / 2 : 0;
  const double step = plan.left_in_slabs ? 0.28 + 0.233 * width : 0.55 + 0.225 * width;
  return {others + longest * step, others + longest * 0.6 + (longest - skipped) * 1.25 * width,
          Smaller(real(whole + parts) / multiprocessors, 1.0)};
}

double CublasTime(const Problem& problem) {
  const int32 rows = problem.result.rows, cols = problem.result.cols;
  const double inner = problem.inner;
  // For a triangle or a batch, cuBLAS goes through the inner side in order, however small the
  // result.
  if (problem.lower)
    return 4 + Larger(0.03 * inner, 2.1e-8 * (rows + 256.0) * (cols + 256.0) * (inner + 90));
  const auto work = [&](int32 waste) {
    const int64 elements = (RoundUp(rows, 32) + waste) * (RoundUp(cols, 32) + waste);
    return 4.3e-8 * static_cast<double>(elements) * problem.count * (inner + 14);
  };
  return Larger(inner < 1024 ? kCublasCallTime : kLongCublasCallTime,
                5.7 + (problem.count > 1 ? Larger(0.02 * inner, work(0)) : work(50)));
}

/// Infinite unless the plan surely beats cuBLAS. Beside its own time it weighs that of the double
/// form, and the multiprocessors that it keeps from other branches of a recording.
double Cost(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  const Times times = Estimate(problem, plan, multiprocessors);
  const double cublas = CublasTime(problem);
  const double launching = kLaunchTime * (plan.parts > 1 ? 3 : 2);
  if (Larger(times.quick / 0.9, launching / 0.95) > cublas || times.doubles > 1.3 * cublas)
    return INFINITY;
  return Larger(times.quick, launching) + 0.4 * times.doubles + times.share * (times.quick - 2.5);
}

bool IsPossible(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  const bool is_aligned = plan.swapped ? problem.b_is_aligned : problem.a_is_aligned;
  if (!plan.left_in_slabs && (problem.count > 1 || !is_aligned)) return false;
  if (problem.lower && (plan.swapped || plan.width != kHeight)) return false;
  return PanelSteps(problem, plan, multiprocessors) > 0;
}

}  // namespace

Shape Tiles(const Problem& problem, const Plan& plan) {
  const Shape sides = Sides(problem.result, plan.swapped);
  const auto down = static_cast<int32>(CeilDiv(sides.rows, kHeight));
  if (problem.lower) return {down | 1, (down + 1) / 2};
  return {down, static_cast<int32>(CeilDiv(sides.cols, plan.width))};
}

int32 CutTiles(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  if (plan.parts == 1) return 0;
  return static_cast<int32>(Tiles(problem, plan).Size() * problem.count % multiprocessors);
}

int64 StepBytes(const Problem& problem, const Plan& plan) {
  const Shape sides = Sides(problem.result, plan.swapped);
  const int64 left = plan.left_in_slabs ? CeilDiv(sides.rows, kHeight) * SlabBytes(kHeight) : 0;
  return problem.count * (left + CeilDiv(sides.cols, plan.width) * SlabBytes(plan.width));
}

int32 PanelSteps(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  // Rounding errors reach 3e-7 after about 120 steps. For a large result cuBLAS's are far greater
  // by then, but for a small one it may add up many short sums.
  constexpr int64 kLargeResult = int64{1} << 22;
  constexpr int64 kMostStepsInSum = 80;
  int64 most = kMaxSlabBytes / StepBytes(problem, plan);
  if (problem.count == 1 && problem.result.Size() < kLargeResult) {
    const bool all_are_cut = Tiles(problem, plan).Size() < multiprocessors;
    most = Smaller(most, kMostStepsInSum * (all_are_cut ? plan.parts : 1));
  }
  const int64 steps = CeilDiv(problem.inner, kStep);
  if (most == 0 || (problem.count > 1 && most < steps)) return 0;
  return static_cast<int32>(CeilDiv(steps, CeilDiv(steps, most)));
}

std::optional<Plan> Choose(const Problem& problem, int32 multiprocessors) {
  // A product with a few vectors waits on memory, and cuBLAS has kernels for it.
  if (Smaller(problem.result.rows, problem.result.cols) < 16) return std::nullopt;
  const int64 steps = CeilDiv(problem.inner, kStep);
  std::optional<Plan> best;
  double least = INFINITY;
  for (size_t i = 0; i < 4 * kWidths.size(); ++i) {
    Plan plan{.swapped = i % 2 == 1,
              .width = kWidths[i / 4],
              .parts = 1,
              .left_in_slabs = i / 2 % 2 == 1};
    if (!IsPossible(problem, plan, multiprocessors)) continue;
    const int64 remaining = Tiles(problem, plan).Size() * problem.count % multiprocessors;
    int32 tried = 0;
    for (const int32 blocks :
         {0, multiprocessors / 4, multiprocessors / 2, multiprocessors, 2 * multiprocessors}) {
      const int64 most = remaining == 0 ? 1 : Larger<int64>(blocks / remaining, 1);
      plan.parts = static_cast<int32>(CeilDiv(steps, CeilDiv(steps, most)));
      if (std::exchange(tried, plan.parts) == plan.parts) continue;
      if (const double cost = Cost(problem, plan, multiprocessors); cost < least) {
        least = cost;
        best = plan;
      }
    }
  }
  return best;
}

}  // namespace doppio::detail::kernels::split
