#include "nnet/model/net-runner.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/check.h"
#include "nnet/components/checks.h"
#include "nnet/model/net-parts.h"
#include "runtime/interrupt.h"

namespace doppio::detail {
namespace {

/// Of plans and of computations.
constexpr size_t kMostKept = 64;

/// Enough to fill a GPU; on the CPU, few enough that a layer's matrices stay in the cache.
int32 OutputsOfBatch(const Flow& flow, int32 stride, Context context) {
  const bool on_gpu = OnGpu(Device{});
  int64 widest = 1;
  for (const Vertex& vertex : flow.Vertices()) {
    const int32 taps = vertex.component == nullptr ? 0 : static_cast<int32>(vertex.taps.size());
    widest = std::max(
        {widest, int64{vertex.dim}, taps > 0 ? taps * int64{vertex.component->InputDim()} : 0});
  }
  const int64 for_memory = (int64{1} << (on_gpu ? 26 : 21)) / widest;
  const int64 for_context = on_gpu ? 0 : 16 * int64{context.left + context.right} / stride;
  const int64 frames = std::min(int64{1} << (on_gpu ? 17 : 13), (int64{1} << 25) / flow.NumReads());
  return static_cast<int32>(std::max<int64>(
      std::min({std::max(for_memory, for_context), 32 * for_memory, frames / stride}), 8));
}

/// Up to one of 8 sizes in each doubling.
int32 CoarseSize(int32 size) {
  return static_cast<int32>(RoundUp(
      size, std::max(static_cast<int32>(std::bit_floor(static_cast<uint32>(size))) / 8, 1)));
}

/// The frame whose online i-vector a chunk of outputs takes.
int32 MiddleOf(int32 first, int32 outputs, int32 stride) {
  return first * stride + (outputs - 1) * stride / 2;
}

int32 RowAt(const Stretch& stretch, int64 time) {
  return static_cast<int32>(
      std::clamp(stretch.origin + time, stretch.rows.first, stretch.rows.last));
}

}  // namespace

struct NetRunner::Job {
  /// `stretch_of` gives the stretch that a row of input is for, from its label.
  template <class StretchOf>
  void Compute(Computation* computation, StretchOf stretch_of,
               std::span<const Outputs> outputs) const {
    CheckInterrupt();
    for (const int32 vertex : {Flow::kInput, Flow::kIvector}) {
      const bool is_input = vertex == Flow::kInput;
      std::vector<int32> rows;
      rows.reserve(computation->InputLabels(vertex).size());
      for (const RowLabel label : computation->InputLabels(vertex)) {
        const Stretch& stretch = stretch_of(label);
        rows.push_back(is_input ? RowAt(stretch, label.time) : stretch.ivector);
      }
      if (rows.empty()) continue;
      computation->Value(vertex).CopyRows(is_input ? features : ivectors, CuArray<int32>(rows));
    }
    computation->Forward();
    CuSubMatrix<float> rows = computation->Output();
    take(rows, outputs);
  }

  const CuMatrixBase<float>& features;
  const CuMatrixBase<float>& ivectors;
  const Take& take;
};

NetRunner::NetRunner(const Nnet& nnet, const InferenceOptions& options)
    : flow_(NetParts::FlowOf(nnet)),
      options_(options),
      context_{nnet.LeftContext(), nnet.RightContext()} {
  const int32 stride =
      CheckedInt("the frame subsampling factor", options.frame_subsampling_factor, 1, kMaxContext);
  const int32 unit = std::lcm(stride, nnet.Modulus());
  const int32 frames = CheckedInt("frames per chunk", options.frames_per_chunk, 1, 1 << 30);
  chunk_outputs_ = static_cast<int32>(RoundUp(frames, unit) / stride);
  for (const int32 extra : {options.extra_left_context, options.extra_right_context,
                            options.extra_left_context_initial.value_or(0),
                            options.extra_right_context_final.value_or(0)}) {
    CheckedInt("an extra context", extra, 0);
  }
  batch_outputs_ = OutputsOfBatch(flow_, stride, context_);
  if (!flow_.IsTimeInvariant()) return;
  tape_flow_.emplace(flow_).ReadIvectorAtEachTime();
  const Plan one(*tape_flow_, {Span::All(), Span::All(), 1});
  reach_ = {0, 0};
  for (const int32 vertex : {Flow::kInput, Flow::kIvector}) {
    const std::vector<int32>& times = one.times[vertex];
    if (!times.empty()) reach_ = reach_.With({times.front(), times.back()});
  }
}

void NetRunner::Cut(const Stretch& whole, Span ivectors, int32 ivector_period,
                    std::vector<Stretch>* stretches) const {
  const bool is_online = ivector_period > 0 && ivectors.Size() > 1;
  const int32 stride = options_.frame_subsampling_factor;
  // Chunks matter only to a net that sees where its input ends, or with online i-vectors.
  const int32 most = tape_flow_ && !is_online ? whole.outputs : chunk_outputs_;
  for (int32 first = 0; first < whole.outputs; first += std::min(most, whole.outputs - first)) {
    Stretch& chunk = stretches->emplace_back(whole);
    chunk.first_output = first;
    chunk.origin += first * stride;
    chunk.outputs = std::min(most, whole.outputs - first);
    const int32 last = (chunk.outputs - 1) * stride;
    const int32 later = is_online ? MiddleOf(first, chunk.outputs, stride) / ivector_period : 0;
    if (!ivectors.IsEmpty()) {
      chunk.ivector = static_cast<int32>(std::min(ivectors.first + later, ivectors.last));
    }
    // Between short chunks a tape would compute too much in vain.
    if (tape_flow_ && (!is_online || chunk.outputs > batch_outputs_ / 8)) continue;
    int32 left = options_.extra_left_context, right = options_.extra_right_context;
    if (first == 0) left = options_.extra_left_context_initial.value_or(left);
    if (first + chunk.outputs == whole.outputs) {
      right = options_.extra_right_context_final.value_or(right);
    }
    chunk.supplied = {-context_.left - left, int64{last} + context_.right + right};
  }
}

int32 NetRunner::LastIvector(int32 outputs, int32 period) const {
  const int32 stride = options_.frame_subsampling_factor;
  const int32 first = RoundDown(outputs - 1, chunk_outputs_);
  return MiddleOf(first, outputs - first, stride) / period;
}

void NetRunner::Run(const CuMatrixBase<float>& features, const CuMatrixBase<float>& ivectors,
                    std::span<const Stretch> stretches, const Take& take) {
  const Job job{features, ivectors, take};
  std::vector<Stretch> for_tape, mixed;
  std::map<Shape, std::vector<Stretch>> by_shape;
  for (const Stretch& stretch : stretches) {
    const Span supplied = stretch.supplied;
    (supplied.IsEmpty() ? for_tape : by_shape[{stretch.outputs, supplied.first, supplied.last}])
        .push_back(stretch);
  }
  for (const auto& [shape, alike] : by_shape) {
    for (const Stretch& stretch : RunAlike(job, shape, alike)) {
      // A tape cannot tell that a stretch has too little input.
      const bool has_all =
          stretch.supplied.Has(-context_.left) &&
          stretch.supplied.Has(int64{stretch.outputs - 1} * options_.frame_subsampling_factor +
                               context_.right);
      (tape_flow_ && has_all ? for_tape : mixed).push_back(stretch);
    }
  }
  RunMixed(job, mixed);
  RunTape(job, for_tape);
}

void NetRunner::RunAppended(const CuMatrixBase<float>& features,
                            std::span<const Stretch> utterances, const Take& take) {
  const int32 dim = flow_.Vertices()[Flow::kInput].dim;
  const bool has_ivectors = features.NumCols() > dim;
  std::vector<Stretch> stretches;
  for (const Stretch& whole : utterances) {
    Cut(whole, has_ivectors ? Span{whole.origin, whole.rows.last} : Span(), 1, &stretches);
  }
  if (!has_ivectors) return Run(features, CuMatrix<float>(), stretches, take);
  Run(features.ColRange(0, dim), features.ColRange(dim, features.NumCols() - dim), stretches, take);
}

void NetRunner::RunTape(const Job& job, std::span<const Stretch> stretches) {
  const int32 stride = options_.frame_subsampling_factor;
  const auto gap = static_cast<int32>(CeilDiv(reach_.Size(), stride)) - 1;
  std::vector<Stretch> parts;
  std::vector<Outputs> outputs;
  int32 row = 0;
  const auto flush = [&] {
    if (!parts.empty()) RunWindow(job, parts, outputs);
    parts.clear();
    outputs.clear();
    row = 0;
  };
  for (const Stretch& stretch : stretches) {
    for (int32 done = 0; done < stretch.outputs;) {
      const int32 count = std::min(stretch.outputs - done, batch_outputs_ - row);
      // Its origin is now that of the window's time 0.
      parts.emplace_back(stretch).origin += (done - row) * stride;
      outputs.push_back({stretch.owner, stretch.first_output + done, count, row});
      done += count;
      row += count + gap;
      if (row >= batch_outputs_) flush();
    }
  }
  flush();
}

void NetRunner::RunWindow(const Job& job, std::span<const Stretch> stretches,
                          std::span<const Outputs> outputs) {
  const int32 stride = options_.frame_subsampling_factor;
  const int32 size =
      std::min(CoarseSize(outputs.back().row + outputs.back().count), batch_outputs_);
  if (!windows_.contains(size)) {
    if (windows_.size() == kMostKept) windows_.clear();
    const Plan plan(tape_flow_.value(), {Span::All(), Span::All(), size, stride});
    windows_.try_emplace(size, tape_flow_.value(), std::array{&plan}, Options());
  }
  size_t at = 0;
  const auto stretch_of = [&](RowLabel label) -> const Stretch& {
    const auto start = [&](size_t i) { return int64{outputs[i].row} * stride + reach_.first; };
    if (label.time < start(at)) at = 0;
    while (at + 1 < outputs.size() && label.time >= start(at + 1)) ++at;
    return stretches[at];
  };
  job.Compute(&windows_.at(size), stretch_of, outputs);
}

std::shared_ptr<const Plan> NetRunner::PlanOf(const Shape& shape) {
  if (const auto found = plans_.find(shape); found != plans_.end()) return found->second;
  if (plans_.size() == kMostKept) plans_.clear();
  const Request request{{shape[1], shape[2]},
                        {0, 0},
                        static_cast<int32>(shape[0]),
                        options_.frame_subsampling_factor};
  return plans_[shape] = std::make_shared<const Plan>(flow_, request);
}

void NetRunner::RunSequences(const Job& job, Computation* computation,
                             std::span<const Stretch> stretches) {
  std::vector<Outputs> outputs;
  for (int32 row = 0; const Stretch& stretch : stretches) {
    outputs.push_back({stretch.owner, stretch.first_output, stretch.outputs, row});
    row += stretch.outputs;
  }
  job.Compute(
      computation, [&](RowLabel label) -> const Stretch& { return stretches[label.sequence]; },
      outputs);
}

std::span<const Stretch> NetRunner::RunAlike(const Job& job, const Shape& shape,
                                             std::span<const Stretch> stretches) {
  constexpr size_t kFewest = 8;
  if (stretches.size() < kFewest) return stretches;
  const std::shared_ptr<const Plan> plan = PlanOf(shape);
  const size_t frames = static_cast<size_t>(batch_outputs_) * options_.frame_subsampling_factor;
  const size_t most = std::max<size_t>(
      std::min<size_t>(frames / (1 + plan->times[Flow::kInput].size()), batch_outputs_ / shape[0]),
      1);
  // Fewer do not repay a computation of their own, and least of all if a tape can take them.
  const size_t least = std::max(tape_flow_ ? most / 16 : 0, std::min(kFewest, most));
  while (stretches.size() >= least) {
    const size_t count = std::bit_floor(std::min(most, stretches.size()));
    if (batches_.size() == kMostKept) batches_.clear();
    Computation& computation =
        batches_.try_emplace({shape, count}, flow_, std::vector(count, plan.get()), Options())
            .first->second;
    RunSequences(job, &computation, stretches.first(count));
    stretches = stretches.subspan(count);
  }
  return stretches;
}

void NetRunner::RunMixed(const Job& job, std::span<const Stretch> stretches) {
  const int32 stride = options_.frame_subsampling_factor;
  while (!stretches.empty()) {
    std::vector<std::shared_ptr<const Plan>> kept;
    std::vector<const Plan*> plans;
    for (int64 frames = 0;
         plans.size() < stretches.size() && frames < int64{batch_outputs_} * stride;) {
      const Stretch& next = stretches[plans.size()];
      plans.push_back(
          kept.emplace_back(PlanOf({next.outputs, next.supplied.first, next.supplied.last})).get());
      frames +=
          std::max(std::ssize(plans.back()->times[Flow::kInput]), int64{next.outputs} * stride);
    }
    Computation computation(flow_, plans, Options());
    RunSequences(job, &computation, stretches.first(plans.size()));
    stretches = stretches.subspan(plans.size());
  }
}

}  // namespace doppio::detail
