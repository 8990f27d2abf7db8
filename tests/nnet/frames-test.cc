// Training steps.

#include "doppio/nnet/frames.h"

#include <fmt/core.h>

#include <numeric>

#include "doppio/io/files.h"
#include "doppio/nnet/affine-components.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using KaldiSteps = OnBothWithReference;
using Steps = OnBoth;

std::vector<int32> InOrder(int32 count) {
  std::vector<int32> order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

detail::Frames ReadFrames() {
  detail::Frames frames{{}, {0}, {}};
  for (const auto& labels : ReadNumberLines(Reference("nnet/train/labels.txt"))) {
    frames.classes.insert(frames.classes.end(), labels.begin(), labels.end());
  }
  frames.features.Resize(static_cast<int32>(frames.classes.size()), 13);
  for (const auto& [key, features] : ReadArchive(Reference("nnet/train/feats.ark"))) {
    frames.features.RowRange(frames.starts.back(), features.NumRows()).CopyFromMat(features);
    frames.starts.push_back(frames.starts.back() + features.NumRows());
  }
  return frames;
}

Nnet NetAfter(const std::string& name, int steps) {
  return detail::ReadKaldiObject<Nnet>(Reference(fmt::format("nnet/train/{}-{}.raw", name, steps)));
}

/// What training has added to each layer: the weights themselves would hide a wrong update.
Matrix<double> Change(const Nnet& nnet, const Nnet& start, size_t layer) {
  Matrix<double> change(nnet.Trainable()[layer]->Params());
  change.AddMat(-1, ToHost(start.Trainable()[layer]->Params()));
  return change;
}

void CheckRun(const std::string& name, double change_tolerance, double objective_tolerance) {
  SCOPED_TRACE(name);
  const detail::Frames frames = ReadFrames();
  const std::vector<int32> order = InOrder(frames.features.NumRows());
  const Nnet start = NetAfter(name, 0);
  for (const int steps : {1, 3, 21}) {
    Nnet nnet = NetAfter(name, 0);
    TrainOnFrames(frames,
                  std::span(order).first(std::min<size_t>(size_t{64} * steps, order.size())), 64,
                  &nnet);
    for (size_t layer = 0; layer < 3; ++layer) {
      EXPECT_LE(
          RelativeError(Change(nnet, start, layer), Change(NetAfter(name, steps), start, layer)),
          change_tolerance)
          << "layer " << layer << " after " << steps;
    }
  }
  Nnet nnet = NetAfter(name, 0);
  std::span<const int32> left = order;
  for (const auto& expected : ReadNumberLines(Reference("nnet/train/" + name + "-objective.txt"))) {
    const size_t size = std::min<size_t>(64, left.size());
    EXPECT_NEAR(TrainOnFrames(frames, left.first(size), 64, &nnet) / size, expected[0],
                objective_tolerance);
    left = left.subspan(size);
  }
  EXPECT_TRUE(left.empty());
}

TEST_P(KaldiSteps, PlainSgd) { CheckRun("sgd", 3e-4, 5e-4); }
TEST_P(KaldiSteps, NaturalGradient) { CheckRun("online", 2e-3, 5e-4); }
TEST_P(KaldiSteps, NaturalGradientFromZeroWithMaxChange) { CheckRun("online-zero", 2e-2, 3e-3); }

DOPPIO_RUN_ON_BOTH(KaldiSteps);

/// A later Splice with gaps makes the first layer see several rows for each frame.
TEST_P(Steps, FollowTheGradientThroughTwoSplices) {
  constexpr float kRate = 1e-3;
  Nnet nnet;
  for (const char* line :
       {"SpliceComponent input-dim=3 context=-1:0:1", "AffineComponent input-dim=9 output-dim=8",
        "PnormComponent input-dim=8 output-dim=4", "SpliceComponent input-dim=4 context=-3:2",
        "AffineComponent input-dim=8 output-dim=3 learning-rate=0", "SoftmaxComponent dim=3"}) {
    nnet.Append(line);
  }
  detail::Frames frames{CuMatrix<float>(9, 3), {0, 2, 9}, {0, 0, 1, 2, 1, 2, 1, 0, 2}};
  frames.features.SetRandn();
  double by_utterance = 0;
  for (size_t i = 0; i < 2; ++i) {
    const int32 first = frames.starts[i];
    const Matrix<double> output(
        nnet.Compute(frames.features.RowRange(first, frames.starts[i + 1] - first)));
    for (int32 t = 0; t < output.NumRows(); ++t)
      by_utterance += std::log(output(t, frames.classes[first + t]));
  }
  EXPECT_NEAR(ScoreFrames(frames, nnet).log_probability, by_utterance, 1e-4);

  // A step of rate * gradient gains rate * |gradient|^2, to first order.
  Matrix<double> step(nnet.Trainable()[0]->Params());
  nnet.Trainable()[0]->SetLearningRate(kRate);
  EXPECT_NEAR(TrainOnFrames(frames, InOrder(9), 100, &nnet), by_utterance, 1e-4);
  step.AddMat(-1, ToHost(nnet.Trainable()[0]->Params()));
  const double gain = ScoreFrames(frames, nnet).log_probability - by_utterance;
  EXPECT_NEAR(gain / (TraceMatMat(step, step, kTrans) / kRate), 1, 0.02);
}

DOPPIO_RUN_ON_BOTH(Steps);

}  // namespace
}  // namespace doppio::test
