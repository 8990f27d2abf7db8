#include "kernels/split-gemm/split-gemm.h"

#include <bit>
#include <vector>

#include "kernels/split-gemm/launches.h"
#include "runtime/cuda/library.h"
#include "runtime/gpu.h"

namespace doppio::detail::kernels::split {
namespace {

/// Describes L to the copy engine.
CUtensorMap TensorMapOf(const Factor& left) {
  const View<float>& view = left.view;
  const cuuint64_t sizes[] = {cuuint64_t(view.shape.cols), cuuint64_t(view.shape.rows)};
  const cuuint64_t pitch = view.stride * sizeof(float);
  const cuuint32_t box[] = {kBoxCols, cuuint32_t(StageShape(left.inner_is_col).rows)};
  const cuuint32_t every[] = {1, 1};
  CUtensorMap map;
  gpu::Driver().Check(
      DOPPIO_FROM(gpu::Driver(), cuTensorMapEncodeTiled)(
          &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, view.data, sizes, &pitch, box, every,
          CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
          CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
      "describing a matrix");
  return map;
}

/// `length` of its inner indices, from `first` on.
Factor Panel(Factor factor, int64 first, int32 length) {
  factor.view.data += factor.inner_is_col ? first : first * factor.view.stride;
  (factor.inner_is_col ? factor.view.shape.cols : factor.view.shape.rows) = length;
  return factor;
}

/// Sizes are coarse, so that few blocks of memory serve all the products of a recording.
std::optional<Buffer> TakeScratch(int64 bytes) {
  constexpr int64 kCoarsest = int64{32} << 20;
  const auto size = static_cast<size_t>(bytes);
  return gpu::TryToTake(bytes < kCoarsest ? std::bit_ceil(size) : RoundUp(bytes, kCoarsest));
}

/// Uploads where each a begins, then each b, then each c.
void UploadLists(std::span<const Product<float>> products, float** lists) {
  std::vector<float*> all;
  all.reserve(3 * products.size());
  for (const auto matrix : {&Product<float>::a, &Product<float>::b, &Product<float>::c}) {
    for (const Product<float>& product : products) all.push_back((product.*matrix).data);
  }
  CopyBytes(RouteBetween(Host{}, Device{}), lists, all.data(), sizeof(float*) * all.size());
}

}  // namespace

int32 Multiprocessors() {
  static const int32 kCount = [] {
    // Some Hoppers are slow in double, which the wide form needs.
    const bool suits = gpu::GetAttribute(cudaDevAttrComputeCapabilityMajor) == 9 &&
                       gpu::GetAttribute(cudaDevAttrComputeCapabilityMinor) == 0 &&
                       gpu::GetAttribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
    return suits ? gpu::GetAttribute(cudaDevAttrMultiProcessorCount) : 0;
  }();
  return kCount;
}

Problem ProblemOf(std::span<const Product<float>> products, bool lower) {
  const Product<float>& first = products[0];
  return {first.c.shape, first.Inner(), static_cast<int32>(products.size()), lower,
          Matrices{first.a}.IsAligned(first.a.data), Matrices{first.b}.IsAligned(first.b.data)};
}

bool Multiply(std::span<const Product<float>> products, bool lower, const Plan& plan) {
  const Product<float>& first = products[0];
  const auto count = static_cast<int32>(products.size());
  const Shape shape = first.c.shape;
  const Problem problem = ProblemOf(products, lower);
  const int32 panel_steps = PanelSteps(problem, plan);

  const int64 slabs_bytes = panel_steps * StepBytes(problem, plan);
  const int64 part_stride = RoundUp(shape.cols, 4);
  const int64 rest_bytes = count > 1        ? int64{sizeof(float*)} * 3 * count
                           : plan.parts > 1 ? int64{sizeof(float)} * plan.parts * shape.rows * part_stride
                                            : 0;
  const std::optional<Buffer> scratch = TakeScratch(slabs_bytes + rest_bytes);
  if (!scratch) return false;
  char* const slabs = scratch->As<char>();
  const View<float> parts{reinterpret_cast<float*>(slabs + slabs_bytes), shape, part_stride};

  Factor left{{first.a}, !first.transpose_a};
  Factor right{{first.b}, first.transpose_b};
  Matrices result{first.c};
  if (count > 1) {
    auto** lists = reinterpret_cast<float**>(slabs + slabs_bytes);
    UploadLists(products, lists);
    left.list = lists;
    right.list = lists + count;
    result.list = lists + 2 * count;
  }
  if (plan.swapped) std::swap(left, right);

  const Shape tiles = Tiles(problem, plan);
  for (int64 done = 0; done < problem.inner; done += int64{panel_steps} * kStep) {
    const auto inner = static_cast<int32>(Smaller(problem.inner - done, int64{panel_steps} * kStep));
    const auto steps = static_cast<int32>(CeilDiv(inner, kStep));
    const Shape sides = Sides(shape, plan.swapped);
    const Slabs right_slabs{slabs, plan.width, static_cast<int32>(CeilDiv(sides.cols, plan.width)), steps};
    const Slabs left_slabs{right_slabs.At(count, 0, 0), kHeight, static_cast<int32>(CeilDiv(sides.rows, kHeight)), steps};
    const int32 part_count = Smaller(plan.parts, steps);
    const Job job{.left = plan.left_in_slabs ? left_slabs : Slabs{},
                  .right = right_slabs,
                  .result = part_count > 1 ? Matrices{parts} : result,
                  .inner = inner,
                  .parts = part_count,
                  .tiles = tiles,
                  .pieces = static_cast<int32>(tiles.Size() * count * part_count),
                  .inner_is_col = left.inner_is_col,
                  .swapped = plan.swapped,
                  .lower = lower};
    MakeSlabs(Panel(left, done, inner), Panel(right, done, inner), job, count);
    const Blend blend{first.alpha, done == 0 ? first.beta : 1};
    MultiplyTiles(plan.left_in_slabs ? CUtensorMap{} : TensorMapOf(Panel(left, done, inner)), job,
                  Smaller(job.pieces, Multiprocessors()), part_count > 1 ? Blend{1, 0} : blend);
    if (part_count > 1) SumParts(parts, part_count, first.c, lower, blend);
  }
  return true;
}

}  // namespace doppio::detail::kernels::split
