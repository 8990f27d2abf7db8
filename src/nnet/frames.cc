#include "doppio/nnet/frames.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "doppio/base/check.h"
#include "doppio/kernels/engines.h"
#include "doppio/kernels/ops/training.h"
#include "doppio/nnet/computation.h"

namespace doppio::detail {
namespace {

/// The feature rows that the given frames need, each within its own utterance.
CuArray<int32> InputRows(const Frames& frames, std::span<const int32> chosen,
                         const Computation& computation) {
  std::vector<int32> rows;
  rows.reserve(chosen.size() * computation.InputRowsPerChunk());
  for (const int32 frame : chosen) {
    const auto end = std::upper_bound(frames.starts.begin(), frames.starts.end(), frame);
    computation.AppendInputRows(frame, end[-1], *end, &rows);
  }
  return CuArray<int32>(rows);
}

/// Trains on whole minibatches. Their indexes go to the device together, and their probabilities
/// come back together, so the steps between need not wait.
double TrainOnBlock(const Frames& frames, std::span<const int32> block, int32 size,
                    Computation* computation) {
  const auto count = static_cast<int32>(block.size());
  std::vector<int32> host_classes(count);
  for (int32 i = 0; i < count; ++i) host_classes[i] = frames.classes[block[i]];
  const CuArray<int32> classes(host_classes);
  const CuArray<int32> rows = InputRows(frames, block, *computation);
  const int32 per_frame = computation->InputRowsPerChunk();
  CuVector<float> probabilities(count, kUndefined);
  for (int32 first = 0; first < count; first += size) {
    const CuMatrix<float>& output = computation->Forward(
        frames.features, CuSubArray<int32>(rows, first * per_frame, size * per_frame));
    const CuSubArray<int32> labels(classes, first, size);
    probabilities.Range(first, size).CopyElements(output, kNoTrans, labels);
    kernels::Map(Device{}, ops::DiffLogLikelihood{}, computation->OutputDeriv().View(),
                 output.View(), PerRow<int32>{labels.Data()}, Positions{});
    computation->BackwardAndUpdate();
  }
  Vector<double> logs(probabilities);
  logs.ApplyLog();
  const double sum = logs.Sum();
  if (!std::isfinite(sum)) Fail<DivergenceError>("the objective is {}", sum);
  return sum;
}

int32 LargestOf(const VectorBase<double>& v) {
  return static_cast<int32>(std::max_element(v.Data(), v.Data() + v.Dim()) - v.Data());
}

}  // namespace

double TrainOnFrames(const Frames& frames, std::span<const int32> order, int32 minibatch_size,
                     Nnet* nnet, const std::function<void(int64)>& progress) {
  constexpr int64 kBlockFrames = 8192;
  double sum = 0;
  for (int64 done = 0; done < std::ssize(order);) {  // Twice: the last minibatch may be short.
    const auto size = static_cast<int32>(std::min<int64>(minibatch_size, std::ssize(order) - done));
    const int64 end = std::ssize(order) - (std::ssize(order) - done) % size;
    Computation computation(*nnet, size, 1);
    while (done < end) {
      const int64 count = std::min(std::max<int64>(kBlockFrames / size, 1) * size, end - done);
      sum += TrainOnBlock(frames, order.subspan(done, count), size, &computation);
      done += count;
      if (progress) progress(done);
    }
  }
  return sum;
}

Scores ScoreFrames(const Frames& frames, const Nnet& nnet) {
  constexpr int32 kBatch = 1024;
  const int32 total = frames.features.NumRows();
  Scores scores;
  Vector<double> utterance_sum(nnet.OutputDim());
  std::optional<Computation> computation;
  std::vector<int32> batch;
  for (int32 first = 0; first < total; first += static_cast<int32>(batch.size())) {
    if (const int32 size = std::min(kBatch, total - first);
        !computation || size != std::ssize(batch)) {
      batch.resize(size);
      computation.emplace(nnet, size, 1);
    }
    std::iota(batch.begin(), batch.end(), first);
    Matrix<double> logs(
        computation->Forward(frames.features, InputRows(frames, batch, *computation)));
    logs.ApplyLog();
    if (!std::isfinite(logs.Sum())) Fail<DivergenceError>("the net's outputs are not finite");
    for (const int32 frame : batch) {
      const SubVector<double> row = logs.Row(frame - first);
      if (!frames.classes.empty()) {
        scores.log_probability += row(frames.classes[frame]);
        scores.frames_correct += LargestOf(row) == frames.classes[frame] ? 1 : 0;
      }
      utterance_sum.AddVec(1, row);
      if (frame + 1 < frames.starts[scores.decisions.size() + 1]) continue;
      scores.decisions.push_back(LargestOf(utterance_sum));
      utterance_sum.SetZero();
    }
  }
  return scores;
}

}  // namespace doppio::detail
