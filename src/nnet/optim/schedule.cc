#include "nnet/optim/schedule.h"

#include <algorithm>
#include <cmath>

#include "nnet/components/checks.h"

namespace doppio::detail {

Schedule::Schedule(const TrainingOptions& options, int64 frames, int32 new_layers,
                   int32 chunk_frames)
    : epochs_(options.epochs + options.extra_epochs),
      minibatch_size_(options.minibatch_size),
      period_(new_layers > 0 ? options.add_layers_period : 0),
      last_growth_(new_layers > 0 ? 1 + int64{new_layers - 1} * period_ : 0),
      initial_rate_(options.initial_learning_rate),
      rate_ratio_(options.final_learning_rate ? *options.final_learning_rate / initial_rate_
                                              : 0.1) {
  const int64 each =
      std::max<int64>(options.frames_per_iteration, int64{minibatch_size_} * chunk_frames);
  // A small corpus gets shorter iterations, so that growth ends within the first half of the run.
  const int64 for_growth = new_layers > 0 ? CeilDiv(2 * (last_growth_ + 1), epochs_) : 1;
  const int64 per_epoch = std::max((frames + each / 2) / each, for_growth);
  CheckedInt("the number of iterations", per_epoch * epochs_, 1, 1 << 24);
  per_epoch_ = static_cast<int32>(per_epoch);
  falling_ = std::max(options.epochs * per_epoch_ - (options.extra_epochs > 0 ? 0 : 1), 1);
  averaged_ = std::clamp(Iterations() / 4, 1, options.average_last);
  if (options.objective == ObjectiveKind::kCtc) peaked_span_ = options.epochs * per_epoch_;
}

std::pair<int64, int64> Schedule::Positions(int32 x, int64 chunks) const {
  const auto [first, end] = Steps(x, CeilDiv(chunks, minibatch_size_));
  return {std::min(first * minibatch_size_, chunks), std::min(end * minibatch_size_, chunks)};
}

std::pair<int64, int64> Schedule::Steps(int32 x, int64 steps) const {
  return {steps * (x % per_epoch_) / per_epoch_, steps * (x % per_epoch_ + 1) / per_epoch_};
}

float Schedule::RateAt(double iterations) const {
  constexpr double kWarmUp = 0.08;
  const double share = std::min(iterations / peaked_span_.value(), 1.0);
  const double fallen = (share - kWarmUp) / (1 - kWarmUp);
  return static_cast<float>(initial_rate_ *
                            (fallen < 0 ? share / kWarmUp : std::lerp(1, rate_ratio_, fallen)));
}

float Schedule::LearningRate(int32 x) const {
  if (peaked_span_) return RateAt(x + 1);
  return static_cast<float>(initial_rate_ *
                            std::pow(rate_ratio_, std::min(1.0 * x / falling_, 1.0)));
}

bool Schedule::AddsLayer(int32 x) const {
  return x > 0 && x <= last_growth_ && (x - 1) % period_ == 0;
}

}  // namespace doppio::detail
