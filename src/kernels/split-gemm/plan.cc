#include "kernels/split-gemm/plan.h"

#include <cstdlib>

namespace doppio::detail::kernels::split {
namespace {

/// Microseconds on the GPU, with every step in the quick form, and with every step in the wide one.
struct Times {
  double quick;
  double wide;
};

double Env(const char* n, double d) { return getenv(n) ? atof(getenv(n)) : d; }

/// The constants are fitted to an H200's times for every plan of 400 random shapes.
Times Estimate(const Problem& problem, const Plan& plan, int32 multiprocessors) {
  const int64 steps = CeilDiv(problem.inner, kStep);
  const int64 cut = CutTiles(problem, plan, multiprocessors);
  const int64 whole_rounds = CeilDiv(Tiles(problem, plan).Size() * problem.count - cut, multiprocessors);
  const auto longest = static_cast<double>(
      whole_rounds * steps + CeilDiv(cut * plan.parts, multiprocessors) * CeilDiv(steps, plan.parts));
  const auto panels = static_cast<double>(CeilDiv(steps, PanelSteps(problem, plan)));
  const double slab_mb = 1e-6 * static_cast<double>(StepBytes(problem, plan) * steps);
  const double result_mb = 4e-6 * static_cast<double>(problem.result.Size() * problem.count + cut * plan.parts * kHeight * plan.width);
  const double summing = cut == 0 ? 0 : 1.9 + 0.06 * plan.parts;
  const double others = 0.47 * slab_mb + panels * (4.8 + 0.27 * result_mb + summing);
  const double step = plan.left_in_slabs ? 0.2 + 0.0079 * plan.width : 0.43 + 0.0086 * plan.width;
  return {others + longest * step, others + longest * (0.35 + 0.0426 * plan.width)};
}

double CublasTime(const Problem& problem) {
  const auto padded = [](int32 side) { return static_cast<double>(RoundUp(side, 32) + 40); };
  const double elements = padded(problem.result.rows) * padded(problem.result.cols) * problem.count;
  return Larger(9.0, 6 + 4.28e-8 * elements * (problem.lower ? 0.5 : 1) * (problem.inner + 13.0));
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

int32 PanelSteps(const Problem& problem, const Plan& plan) {
  const int64 most = kMaxSlabBytes / StepBytes(problem, plan);
  const int64 steps = CeilDiv(problem.inner, kStep);
  if (most == 0 || (problem.count > 1 && most < steps)) return 0;
  return static_cast<int32>(CeilDiv(steps, CeilDiv(steps, most)));
}

std::optional<Plan> Choose(const Problem& problem, int32 multiprocessors) {
  static const double kLambda = Env("LAM", 0.2), kOcc = Env("OCC", 0);
  const double cublas = CublasTime(problem);
  const int64 steps = CeilDiv(problem.inner, kStep);
  std::optional<Plan> best;
  double least = 1e30;
  for (const bool swapped : {false, true}) {
    for (const int32 width : kWidths) {
      for (const bool left_in_slabs : {false, true}) {
        Plan plan{swapped, width, 1, left_in_slabs};
        const bool is_readable = problem.count == 1 && (swapped ? problem.b_is_aligned : problem.a_is_aligned);
        if ((problem.lower && (swapped || width != kHeight)) || !(left_in_slabs || is_readable) || PanelSteps(problem, plan) == 0) continue;
        const int64 tiles = Tiles(problem, plan).Size() * problem.count;
        const int64 remaining = Larger<int64>(tiles % multiprocessors, 1);
        for (const int64 blocks : {0, multiprocessors / 4, multiprocessors / 2, multiprocessors, 2 * multiprocessors}) {
          plan.parts = static_cast<int32>(CeilDiv(steps, CeilDiv(steps, Larger<int64>(blocks / remaining, 1))));
          const Times times = Estimate(problem, plan, multiprocessors);
          const double cost = times.quick + kLambda * times.wide + kOcc * (times.quick - 2.5) * Smaller<double>(tiles * plan.parts, 132) / 132;
          if (times.quick < 0.93 * cublas && cost < least) least = cost, best = plan;
        }
      }
    }
  }
  return best;
}

}  // namespace doppio::detail::kernels::split
