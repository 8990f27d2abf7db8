#include "nnet/train/rank-trainer.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/check.h"
#include "doppio/base/random.h"
#include "doppio/base/timer.h"
#include "io/stream/files.h"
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

RankTrainer::RankTrainer(const TrainingOptions& options, const Schedule& schedule,
                         const FramesOnDisk& shard, const Cluster& cluster, Nnet* nnet,
                         const Checkpoint* from)
    : options_(options),
      schedule_(schedule),
      shard_(shard),
      cluster_(cluster),
      nnet_(*nnet),
      shuffler_(shard, *nnet,
                static_cast<int32>(RoundUp(options.shuffle_buffer, options.minibatch_size)),
                schedule.Epochs(), SeedFor(kShuffling, options.srand, cluster.Rank(), 0)),
      step_runner_(*nnet) {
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
    step_runner_.emplace(nnet_);
  }
  if (schedule_.StartsEpoch(x)) step_runner_.value().RestartPreconditioners();
  SeedRandom(SeedFor(kDropout, options_.srand, cluster_.Rank(), x));
  // A mean over the ranks divides the effect of each frame by their number.
  const auto ranks = static_cast<float>(schedule_.IsUnsettled(x) ? 1 : cluster_.Size());
  const std::vector<TrainableComponent*> layers = NetParts::Trainable(nnet_);
  for (TrainableComponent* layer : layers)
    layer->SetLearningRate(ranks * schedule_.LearningRate(x));
  if (schedule_.AddsLayer(x)) layers.end()[-2]->SetLearningRate(options_.initial_learning_rate);
}

Objective RankTrainer::TrainOnShard(int32 x, const std::function<void(double)>& progress) {
  constexpr int64 kStepsBetweenWaits = 128;
  const int32 size = std::max(options_.minibatch_size / (schedule_.IsUnsettled(x) ? 2 : 1), 1);
  const auto [first, end] = schedule_.Positions(x, shard_.NumFrames());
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
  }
  // No objective has seen the last update yet.
  if (!std::isfinite(VecVec(parameters, parameters)))
    Fail<DivergenceError>("the weights have overflowed");
  if (!keep) return;
  parameter_sum_.Dim() == 0 ? parameter_sum_.Swap(&parameters)
                            : parameter_sum_.AddVec(1, parameters);
}

Iteration RankTrainer::Iterate(int32 x, const std::function<void(double)>& progress) {
  const Timer timer;
  Prepare(x);
  const Objective own = TrainOnShard(x, progress);
  const auto [first, end] = schedule_.Positions(x, shard_.NumFrames());
  std::vector<double> sums(3 + cluster_.Size());  // and then the mean objective of each rank
  sums[0] = own.sum;
  sums[1] = own.weight;
  sums[2] = static_cast<double>(end - first);
  sums[3 + cluster_.Rank()] = own.weight > 0 ? own.Mean() : -HUGE_VAL;
  cluster_.Sum(&sums);
  const auto best =
      static_cast<int32>(std::max_element(sums.begin() + 3, sums.end()) - sums.begin() - 3);
  MergeNets(schedule_.IsUnsettled(x) ? std::optional(best) : std::nullopt,
            schedule_.Averaged() > 1 && x >= schedule_.Iterations() - schedule_.Averaged());
  const float rate = schedule_.LearningRate(x);
  for (TrainableComponent* layer : NetParts::Trainable(nnet_)) layer->SetLearningRate(rate);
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

void RankTrainer::Average() {
  if (schedule_.Averaged() == 1) return;
  parameter_sum_.Scale(1 / static_cast<float>(schedule_.Averaged()));
  SetParameters(parameter_sum_, &nnet_);
}

}  // namespace doppio::detail
