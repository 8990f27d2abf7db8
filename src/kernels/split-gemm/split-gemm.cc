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

bool Multiply(std::span<const Product<float>> products, bool lower, const Plan& plan) {
  const Product<float>& first = products[0];
  const auto count = static_cast<int32>(products.size());
  const Shape shape = first.c.shape;
  const Problem problem{shape, first.Inner(), count, lower};
  const int32 panel_steps = PanelSteps(problem, plan);
  const auto slab_cols = static_cast<int32>(CeilDiv(Sides(shape, plan.swapped).cols, plan.width));

  const int64 slabs_bytes = int64{count} * slab_cols * panel_steps * SlabBytes(plan.width);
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
    MakeSlabs(Panel(right, done, inner), count, plan.width, slabs);
    const int32 part_count = Smaller(plan.parts, steps);
    const Job job{.left = Panel(left, done, inner),
                  .slabs = slabs,
                  .result = part_count > 1 ? Matrices{parts} : result,
                  .inner = inner,
                  .steps = steps,
                  .parts = part_count,
                  .tiles = tiles,
                  .slab_cols = slab_cols,
                  .pieces = static_cast<int32>(tiles.Size() * count * part_count),
                  .swapped = plan.swapped,
                  .lower = lower,
                  .boxed = count == 1 && left.IsAligned(left.view.data)};
    const Blend blend{first.alpha, done == 0 ? first.beta : 1};
    MultiplyTiles(job.boxed ? TensorMapOf(job.left) : CUtensorMap{}, job, plan.width,
                  Smaller(job.pieces, Multiprocessors()), part_count > 1 ? Blend{1, 0} : blend);
    if (part_count > 1) SumParts(parts, part_count, first.c, lower, blend);
  }
  return true;
}

}  // namespace doppio::detail::kernels::split
