#include "kernels/split-gemm/split-gemm.h"

#include <bit>
#include <map>
#include <tuple>

#include "kernels/cuda/batch-lists.h"
#include "kernels/split-gemm/launches.h"
#include "runtime/cuda/library.h"
#include "runtime/gpu.h"

namespace doppio::detail::kernels::split {
namespace {

/// Describes L to the copy engine.
CUtensorMap TensorMapOf(const Factor& left) {
  const View<float>& view = left.view;
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(view.shape.cols),
                              static_cast<cuuint64_t>(view.shape.rows)};
  const cuuint64_t pitch = view.stride * sizeof(float);
  const cuuint32_t box[] = {kBoxCols, static_cast<cuuint32_t>(StageShape(left.inner_is_col).rows)};
  const cuuint32_t every[] = {1, 1};
  CUtensorMap map;
  gpu::Driver().Check(DOPPIO_FROM(gpu::Driver(), cuTensorMapEncodeTiled)(
                          &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, view.data, sizes, &pitch, box,
                          every, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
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

template <class Close>
void QueuePanel(const Factor& left, const Factor& right, const Job& job, int32 products,
                const Close& close) {
  MakeSlabs(left, right, job, products);
  const auto blocks = static_cast<int32>(Smaller<int64>(job.Pieces(), Multiprocessors()));
  MultiplyTiles(job.left.data != nullptr ? CUtensorMap{} : TensorMapOf(left), job, blocks, close);
  if (job.cut_tiles > 0) SumParts(job, close);
}

/// Sizes are coarse, so that few blocks of memory serve all the products of a recording.
std::optional<Buffer> TakeScratch(int64 bytes) {
  constexpr int64 kCoarsest = int64{32} << 20;
  const auto size = static_cast<size_t>(bytes);
  return gpu::TryToTake(bytes < kCoarsest ? std::bit_ceil(size) : RoundUp(bytes, kCoarsest));
}

Problem ProblemOf(std::span<const Product<float>> products, bool lower) {
  const Product<float>& first = products[0];
  return {first.c.shape,
          first.Inner(),
          static_cast<int32>(products.size()),
          lower,
          Matrices{first.a}.IsAligned(first.a.data),
          Matrices{first.b}.IsAligned(first.b.data)};
}

/// Choosing takes as long as a launch, so each thread keeps its recent plans.
std::optional<Plan> KeptPlan(const Problem& problem) {
  constexpr size_t kMostKept = 1024;
  using Key = std::tuple<int32, int32, int32, int32, bool, bool, bool>;
  thread_local std::map<Key, std::optional<Plan>> kept;
  if (kept.size() == kMostKept) kept.clear();
  const auto [entry, is_new] =
      kept.try_emplace({problem.result.rows, problem.result.cols, problem.inner, problem.count,
                        problem.lower, problem.a_is_aligned, problem.b_is_aligned});
  if (is_new) entry->second = Choose(problem, Multiprocessors());
  return entry->second;
}

}  // namespace

int32 Multiprocessors() {
  static const int32 kCount = [] {
    // Some Hoppers are slow in double, which one form of a step needs.
    const bool suits = gpu::GetAttribute(cudaDevAttrComputeCapabilityMajor) == 9 &&
                       gpu::GetAttribute(cudaDevAttrComputeCapabilityMinor) == 0 &&
                       gpu::GetAttribute(cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 2;
    return suits ? gpu::GetAttribute(cudaDevAttrMultiProcessorCount) : 0;
  }();
  return kCount;
}

bool TryToMultiply(std::span<const Product<float>> products, bool lower) {
  const std::optional<Plan> plan = KeptPlan(ProblemOf(products, lower));
  if (!plan) return false;
  // cuBLAS takes over when memory is short, and could then be unable to start.
  if (Recording::Current() == nullptr) gpu::CublasHandle();
  return Multiply(products, lower, *plan);
}

bool TryToMultiplyLayer(const Product<float>& product, const LayerEnd& end) {
  const Problem problem = ProblemOf({&product, 1}, /*lower=*/false);
  const std::optional<Plan> plan = KeptPlan(problem);
  const auto is_aligned = [](const float* data) { return Matrices{}.IsAligned(data); };
  if (!plan || PanelSteps(problem, *plan, Multiprocessors()) < CeilDiv(problem.inner, kStep) ||
      !is_aligned(end.bias) || !is_aligned(end.factors) || !is_aligned(end.terms) ||
      !Matrices{end.bypass}.IsAligned(end.bypass.data)) {
    return false;
  }
  if (Recording::Current() == nullptr) gpu::CublasHandle();
  return Multiply({&product, 1}, /*lower=*/false, *plan, &end);
}

bool Multiply(std::span<const Product<float>> products, bool lower, const Plan& plan,
              const LayerEnd* end) {
  const Product<float>& first = products[0];
  const auto count = static_cast<int32>(products.size());
  const Shape shape = first.c.shape;
  const Problem problem = ProblemOf(products, lower);
  const int32 panel_steps = PanelSteps(problem, plan, Multiprocessors());

  const int64 slabs_bytes = panel_steps * StepBytes(problem, plan);
  const int32 cut_tiles = CutTiles(problem, plan, Multiprocessors());
  const int64 sums_bytes = int64{sizeof(float)} * cut_tiles * plan.parts * kHeight * plan.width;
  const int64 lists_bytes = count > 1 ? int64{sizeof(float*)} * 3 * count : 0;
  const std::optional<Buffer> scratch = TakeScratch(slabs_bytes + sums_bytes + lists_bytes);
  if (!scratch) return false;
  char* const slabs = scratch->As<char>();

  Factor left{{first.a}, !first.transpose_a};
  Factor right{{first.b}, first.transpose_b};
  Matrices result{first.c};
  if (count > 1) {
    auto** lists = reinterpret_cast<float**>(slabs + slabs_bytes + sums_bytes);
    cuda::UploadLists(products, lists);
    left.list = lists;
    right.list = lists + count;
    result.list = lists + 2 * products.size();
  }
  if (plan.swapped) std::swap(left, right);

  const Shape tiles = Tiles(problem, plan);
  const Shape sides = Sides(shape, plan.swapped);
  Job job{.left = {},
          .right = {slabs, plan.width, static_cast<int32>(CeilDiv(sides.cols, plan.width))},
          .result = result,
          .partial_sums = reinterpret_cast<float*>(slabs + slabs_bytes),
          .tiles = tiles,
          .whole_tiles = static_cast<uint32>(tiles.Size() * count - cut_tiles),
          .cut_tiles = static_cast<uint32>(cut_tiles),
          .parts = 0,
          .inner = 0,
          .inner_is_col = left.inner_is_col,
          .swapped = plan.swapped,
          .lower = lower};
  for (int32 done = 0; done < problem.inner; done += job.inner) {
    job.inner =
        static_cast<int32>(Smaller<int64>(problem.inner - done, int64{panel_steps} * kStep));
    job.right.steps = static_cast<int32>(CeilDiv(job.inner, kStep));
    job.parts = Smaller(plan.parts, job.right.steps);
    if (plan.left_in_slabs) {
      job.left = {job.right.At(count, 0, 0), kHeight,
                  static_cast<int32>(CeilDiv(sides.rows, kHeight)), job.right.steps};
    }
    const auto queue = [&](const auto& close) {
      QueuePanel(Panel(left, done, job.inner), Panel(right, done, job.inner), job, count, close);
    };
    end != nullptr ? queue(*end) : queue(Blend{first.alpha, done == 0 ? first.beta : 1});
  }
  return true;
}

}  // namespace doppio::detail::kernels::split
