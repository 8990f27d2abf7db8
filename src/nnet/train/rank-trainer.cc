#include "nnet/train/rank-trainer.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/check.h"
#include "doppio/base/timer.h"
#include "io/stream/files.h"
#include "nnet/components/checks.h"
#include "nnet/model/editing.h"

namespace doppio::detail {

RankTrainer::RankTrainer(Task* task, const Cluster& cluster, const Checkpoint* from)
    : task_(*task), schedule_(task->Plan()), cluster_(cluster), nnet_(task->Model().nnet) {
  task_.Begin();
  if (from == nullptr) return;
  CheckedInt("the number of ranks", std::ssize(from->preconditioners), cluster.Size(),
             cluster.Size());
  std::istringstream in(from->parameter_sum + from->preconditioners[cluster.Rank()]);
  parameter_sum_.Read(in, /*binary=*/true);
  task_.Read(in);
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

Iteration RankTrainer::Iterate(int32 x, const Task::Progress& progress) {
  const Timer timer;
  // A mean over the ranks divides the effect of each frame by their number. The size of Adam's
  // steps does not go by the number of frames.
  const bool is_divided =
      !schedule_.IsUnsettled(x) && task_.Options().optimizer != OptimizerKind::kAdamW;
  const auto [own, frames] =
      task_.Train(x, static_cast<float>(is_divided ? cluster_.Size() : 1), progress);
  std::vector<double> sums = {own.sum, own.weight, static_cast<double>(frames)};
  sums.resize(3 + cluster_.Size());  // and then the mean objective of each rank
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
          {sums[0], sums[1]}};
}

void RankTrainer::Save(Checkpoint* checkpoint) const {
  std::ostringstream out;
  task_.Write(out);
  checkpoint->preconditioners = cluster_.Gather(std::move(out).str());
  if (cluster_.Rank() > 0) return;
  checkpoint->nnet = KaldiBytes(nnet_, /*with_marker=*/false);
  checkpoint->parameter_sum = KaldiBytes(parameter_sum_, /*with_marker=*/false);
}

void RankTrainer::Finish() {
  if (schedule_.Averaged() > 1) {
    parameter_sum_.Scale(1 / static_cast<float>(schedule_.Averaged()));
    SetParameters(parameter_sum_, &nnet_);
  }
  if (GetStatistics(nnet_).empty()) return;
  task_.MeasureStatistics();
  MergeStatistics(std::nullopt);
}

}  // namespace doppio::detail
