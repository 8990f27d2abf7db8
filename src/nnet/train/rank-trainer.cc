#include "nnet/train/rank-trainer.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/check.h"
#include "doppio/base/random.h"
#include "doppio/base/timer.h"
#include "io/stream/files.h"
#include "nnet/components/checks.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/train/recipe.h"
#include "runtime/interrupt.h"

namespace doppio::detail {
namespace {

enum Purpose : uint64 { kShuffling = 1, kGrowth, kDropout };

uint64 SeedFor(Purpose purpose, uint64 srand, int32 rank, int32 iteration) {
  return RandomStream{srand, purpose << 32 | static_cast<uint64>(rank)}.At(iteration).low;
}

}  // namespace

RankTrainer::RankTrainer(const TrainingOptions& options, const Schedule& schedule, ChunkShape shape,
                         const FramesOnDisk& shard, const Cluster& cluster, Nnet* nnet,
                         const Checkpoint* from)
    : options_(options),
      schedule_(schedule),
      shape_(shape),
      shard_(shard),
      cluster_(cluster),
      nnet_(*nnet),
      shuffler_(shard, *nnet,
                static_cast<int32>(
                    RoundUp(CeilDiv(options.shuffle_buffer, shape.frames), options.minibatch_size)),
                schedule.Epochs(), SeedFor(kShuffling, options.srand, cluster.Rank(), 0), shape),
      step_runner_(std::in_place, *nnet, shape, options) {
  if (from == nullptr) return;
  CheckedInt("the number of ranks", std::ssize(from->preconditioners), cluster.Size(),
             cluster.Size());
  std::istringstream in(from->parameter_sum + from->preconditioners[cluster.Rank()]);
  parameter_sum_.Read(in, /*binary=*/true);
  step_runner_->Read(in);
}

void RankTrainer::Prepare(int32 x) {
  if (schedule_.AddsLayer(x)) {
    step_runner_.reset();
    SeedRandom(SeedFor(kGrowth, options_.srand, 0, x));
    AddHiddenLayer(options_, &nnet_);
    step_runner_.emplace(nnet_, shape_, options_);
  }
  if (schedule_.StartsEpoch(x)) step_runner_.value().RestartPreconditioners();
  SeedRandom(SeedFor(kDropout, options_.srand, cluster_.Rank(), x));
  // A mean over the ranks divides the effect of each frame by their number. The size of Adam's
  // steps does not go by the number of frames.
  const bool is_divided = !schedule_.IsUnsettled(x) && options_.optimizer != OptimizerKind::kAdamW;
  SetLearningRate(static_cast<float>(is_divided ? cluster_.Size() : 1) * schedule_.LearningRate(x),
                  &nnet_);
  if (!schedule_.AddsLayer(x)) return;
  NetParts::Learners(nnet_).end()[-2]->Update().learning_rate = options_.initial_learning_rate;
}

Objective RankTrainer::TrainOnShard(int32 x, const std::function<void(double)>& progress) {
  constexpr int64 kStepsBetweenWaits = 128;
  const int32 size = std::max(options_.minibatch_size / (schedule_.IsUnsettled(x) ? 2 : 1), 1);
  const auto [first, end] = schedule_.Positions(x, shuffler_.NumChunks());
  Objective objective;
  for (int64 at = first; at < end;) {
    CheckInterrupt();
    const auto [cursor, held] = shuffler_.At(schedule_.EpochOf(x), at);
    const int64 count = std::min({int64{held}, end - at, kStepsBetweenWaits * size});
    objective += step_runner_.value().Train(cursor, static_cast<int32>(count), size);
    at += count;
    progress(static_cast<double>(at - first) / static_cast<double>(end - first));
  }
  return objective;
}

void RankTrainer::MergeNets(std::optional<int32> best, bool keep) {
  CuVector<float> parameters = GetParameters(nnet_);
  if (cluster_.Size() > 1) {
    if (best && best != cluster_.Rank()) parameters.SetZero();
    cluster_.Sum(&parameters);
    if (!best) parameters.Scale(1 / static_cast<float>(cluster_.Size()));
    SetParameters(parameters, &nnet_);
    MergeStatistics(best);
  }
  // No objective has seen the last update yet.
  if (!std::isfinite(VecVec(parameters, parameters)))
    Fail<DivergenceError>("the weights have overflowed");
  if (!keep) return;
  parameter_sum_.Dim() == 0 ? parameter_sum_.Swap(&parameters)
                            : parameter_sum_.AddVec(1, parameters);
}

void RankTrainer::MergeStatistics(std::optional<int32> best) {
  std::vector<double> statistics = GetStatistics(nnet_);
  if (statistics.empty()) return;
  const double share = !best ? 1.0 / cluster_.Size() : best == cluster_.Rank() ? 1 : 0;
  for (double& value : statistics) value *= share;
  cluster_.Sum(&statistics);
  SetStatistics(statistics, &nnet_);
}

Iteration RankTrainer::Iterate(int32 x, const std::function<void(double)>& progress) {
  const Timer timer;
  Prepare(x);
  const Objective own = TrainOnShard(x, progress);
  const auto [first, end] = schedule_.Positions(x, shuffler_.NumChunks());
  std::vector<double> sums(3 + cluster_.Size());  // and then the mean objective of each rank
  sums[0] = own.sum;
  sums[1] = own.weight;
  const auto frames_before = [&](int64 position) {
    return std::round(static_cast<double>(position) / static_cast<double>(shuffler_.NumChunks()) *
                      static_cast<double>(shard_.NumFrames()));
  };
  sums[2] = frames_before(end) - frames_before(first);
  sums[3 + cluster_.Rank()] = own.weight > 0 ? own.Mean() : -HUGE_VAL;
  cluster_.Sum(&sums);
  const auto best =
      static_cast<int32>(std::max_element(sums.begin() + 3, sums.end()) - sums.begin() - 3);
  MergeNets(schedule_.IsUnsettled(x) ? std::optional(best) : std::nullopt,
            schedule_.Averaged() > 1 && x >= schedule_.Iterations() - schedule_.Averaged());
  const float rate = schedule_.LearningRate(x);
  SetLearningRate(rate, &nnet_);
  return {schedule_.EpochOf(x) + 1,
          rate,
          static_cast<int64>(sums[2]),
          timer.Elapsed(),
          {sums[0], sums[1]},
          std::nullopt,
          std::nullopt};
}

void RankTrainer::Save(Checkpoint* checkpoint) const {
  std::ostringstream out;
  step_runner_.value().Write(out);
  checkpoint->preconditioners = cluster_.Gather(std::move(out).str());
  if (cluster_.Rank() > 0) return;
  checkpoint->nnet = KaldiBytes(nnet_, /*with_marker=*/false);
  checkpoint->parameter_sum = KaldiBytes(parameter_sum_, /*with_marker=*/false);
}

void RankTrainer::Finish() {
  constexpr int64 kFramesToMeasure = 100000;
  if (schedule_.Averaged() > 1) {
    parameter_sum_.Scale(1 / static_cast<float>(schedule_.Averaged()));
    SetParameters(parameter_sum_, &nnet_);
  }
  if (GetStatistics(nnet_).empty()) return;
  const auto [cursor, held] = shuffler_.At(schedule_.Epochs() - 1, 0);
  const int64 wanted = RoundUp(CeilDiv(kFramesToMeasure, shape_.frames), options_.minibatch_size);
  step_runner_.value().Measure(cursor, static_cast<int32>(std::min<int64>(held, wanted)),
                               options_.minibatch_size);
  MergeStatistics(std::nullopt);
}

}  // namespace doppio::detail
