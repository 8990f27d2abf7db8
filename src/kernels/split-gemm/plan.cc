#include "kernels/split-gemm/plan.h"

namespace doppio::detail::kernels::split {

Shape Tiles(const Problem& problem, const Plan& plan) {
  const Shape sides = Sides(problem.result, plan.swapped);
  const auto down = static_cast<int32>(CeilDiv(sides.rows, kHeight));
  if (problem.lower) return {down | 1, (down + 1) / 2};
  return {down, static_cast<int32>(CeilDiv(sides.cols, plan.width))};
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

double Estimate(const Problem& p, const Plan& plan, int32 sms) {
  const double steps = CeilDiv(p.inner, kStep);
  const double waves = CeilDiv(Tiles(p, plan).Size() * p.count * plan.parts, sms);
  const double slabs = 2.5 + 2.0 * StepBytes(p, plan) * steps / 3e6;
  const double main = 3 + waves * (CeilDiv(steps, plan.parts) * ((plan.left_in_slabs ? 0.2 : 0.6) + 0.0065 * plan.width) + 0.5 + 0.008 * plan.width);
  return slabs + main + (plan.parts > 1 ? 2.5 + 8.0 * plan.parts * p.result.Size() / 4e6 : 0);
}

std::optional<Plan> Choose(const Problem& p, int32 sms) {
  double best = 7 + 2.0 * p.count * p.result.Size() * p.inner / (p.lower ? 80e6 : 42e6);
  std::optional<Plan> chosen;
  for (const bool swapped : {false, true}) {
    for (const int32 width : kWidths) for (bool pre : {false, true}) {
      if (!pre && (p.count > 1 || !(swapped ? p.b_is_aligned : p.a_is_aligned))) continue;
      if (p.lower && (swapped || width != kHeight)) continue;
      Plan plan{swapped, width, 1, pre};
      if (PanelSteps(p, plan) == 0) continue;
      const int64 tiles = Tiles(p, plan).Size();
      for (const int64 parts : {int64{1}, sms / tiles, 2 * sms / tiles}) {
        plan.parts = p.count > 1 ? 1 : Larger<int64>(1, Smaller(parts, CeilDiv(p.inner, kStep)));
        const double t = Estimate(p, plan, sms);
        if (t < best) best = t, chosen = plan;
      }
    }
  }
  return chosen;
}

}  // namespace doppio::detail::kernels::split
