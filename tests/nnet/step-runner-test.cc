// Training steps.

#include "nnet/train/step-runner.h"

#include <fmt/core.h>

#include <set>

#include "io/stream/files.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/frames.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/scores.h"

namespace doppio::test {
namespace {

using detail::NetParts;

using detail::StepRunner;

Nnet NetAfter(const std::string& name, int steps) {
  return detail::ReadKaldiObject<Nnet>(Reference(fmt::format("nnet/train/{}-{}.raw", name, steps)));
}

/// What training has added to each layer: the weights themselves would hide a wrong update.
Matrix<double> Change(const Nnet& nnet, const Nnet& start, size_t layer) {
  Matrix<double> change(NetParts::Trainable(nnet)[layer]->Params());
  change.AddMat(-1, ToHost(NetParts::Trainable(start)[layer]->Params()));
  return change;
}

class KaldiSteps : public OnBothWithReference {
 protected:
  void CheckRun(const std::string& name, double change_tolerance, double objective_tolerance) {
    detail::FramesOnDisk on_disk(Dir());
    const auto labels = ReadNumberLines(Reference("nnet/train/labels.txt"));
    for (int32 u = 0;
         const auto& [key, features] : ReadArchive(Reference("nnet/train/feats.ark"))) {
      on_disk.Add(0, Matrix<float>(features), Aligned(labels[u++]));
    }
    const auto total = static_cast<int32>(on_disk.NumFrames());
    const Nnet start = NetAfter(name, 0);
    const HeldFrames frames(on_disk, start);
    for (const int steps : {1, 3, 21}) {
      const Nnet nnet = NetAfter(name, 0);
      StepRunner(nnet).Train(frames.From(0), std::min(64 * steps, total), 64);
      for (size_t layer = 0; layer < 3; ++layer) {
        EXPECT_LE(
            RelativeError(Change(nnet, start, layer), Change(NetAfter(name, steps), start, layer)),
            change_tolerance)
            << "layer " << layer << " after " << steps;
      }
    }
    StepRunner step_runner(start);
    int32 done = 0;
    for (const auto& expected :
         ReadNumberLines(Reference("nnet/train/" + name + "-objective.txt"))) {
      const int32 size = std::min(64, total - done);
      EXPECT_NEAR(step_runner.Train(frames.From(done), size, 64).Mean(), expected[0],
                  objective_tolerance);
      done += size;
    }
    EXPECT_EQ(done, total);
  }
};

TEST_P(KaldiSteps, PlainSgd) { CheckRun("sgd", 3e-4, 5e-4); }
TEST_P(KaldiSteps, PerMinibatchPreconditioner) { CheckRun("batch", 3e-4, 5e-4); }
TEST_P(KaldiSteps, NaturalGradient) { CheckRun("online", 2e-3, 5e-4); }
TEST_P(KaldiSteps, NaturalGradientFromZeroWithMaxChange) { CheckRun("online-zero", 2e-2, 3e-3); }

/// Plain SGD at the rate 1 adds the gradient. The labels have several classes and weights.
TEST_P(KaldiSteps, GradientsMatchTheTraces) {
  detail::TargetList list;
  SequentialTableReader<Posterior> labels("ark:" + Reference("nnet/trace-labels.txt").string());
  for (const auto& frame : labels.Value()) {
    list.counts.push_back(static_cast<int32>(frame.size()));
    for (const auto& [id, weight] : frame) list.targets.push_back({id, weight});
  }
  detail::FramesOnDisk on_disk(Dir());
  on_disk.Add(0, Matrix<float>(ReadArchive(Reference("nnet/trace-input.ark"))[0].second), list);
  for (const std::string name : {"pnorm", "mixed"}) {
    const auto start = detail::ReadKaldiObject<Nnet>(Reference("nnet/" + name + ".raw"));
    auto nnet = Reread<Nnet>(start, /*binary=*/true);
    detail::RemovePreconditioning(&nnet);
    for (auto* layer : NetParts::Trainable(nnet)) layer->Update().learning_rate = 1;
    StepRunner(nnet).Train(HeldFrames(on_disk, nnet).From(0), 10, 10);
    size_t layer = 0;
    for (const auto& [key, expected] : ReadArchive(Reference("nnet/" + name + "-trace.ark"))) {
      if (!key.starts_with("grad-")) continue;
      const auto* component = NetParts::All(nnet)[std::stoi(key.substr(5))].get();
      const auto layers = NetParts::Trainable(nnet);
      const size_t index = std::find(layers.begin(), layers.end(), component) - layers.begin();
      EXPECT_LE(RelativeError(Matrix<double>(Change(nnet, start, index), kTrans), expected), 3e-5)
          << name << " " << key;
      ++layer;
    }
    EXPECT_EQ(layer, NetParts::Trainable(nnet).size());
  }
}

DOPPIO_RUN_ON_BOTH(KaldiSteps);

using Steps = OnBoth;

detail::FramesOnDisk RandomFrames(const fs::path& dir, int32 frames, int32 dim, int32 classes) {
  std::vector<int32> ids(frames);
  for (int32 t = 0; t < frames; ++t) ids[t] = t % classes;
  detail::FramesOnDisk on_disk(dir);
  on_disk.Add(0, Matrix<float>(Random(frames, dim)), Aligned(ids));
  return on_disk;
}

/// A later Splice with gaps makes the first layer see several rows for each frame.
TEST_P(Steps, FollowTheGradientThroughTwoSplices) {
  constexpr float kRate = 1e-3;
  const Nnet nnet = NetOf(
      "SpliceComponent input-dim=3 context=-1:0:1\nAffineComponent input-dim=9 output-dim=8\n"
      "PnormComponent input-dim=8 output-dim=4\nSpliceComponent input-dim=4 context=-3:2\n"
      "AffineComponent input-dim=8 output-dim=3 learning-rate=0\nSoftmaxComponent dim=3");
  detail::FramesOnDisk on_disk(Dir());
  double by_utterance = 0;
  for (const std::vector<int32>& classes : {std::vector{0, 0}, {1, 2, 1, 2, 1, 0, 2}}) {
    const Matrix<float> features(Random(static_cast<int32>(classes.size()), 3));
    on_disk.Add(0, features, Aligned(classes));
    const Matrix<double> output(nnet.Compute(CuMatrix<float>(features)));
    for (int32 t = 0; t < output.NumRows(); ++t) by_utterance += std::log(output(t, classes[t]));
  }
  EXPECT_NEAR(ScorePieces(nnet, on_disk, InOrder(2)).objective.sum, by_utterance, 1e-4);

  // A step of rate * gradient gains rate * |gradient|^2, to first order.
  Matrix<double> step(NetParts::Trainable(nnet)[0]->Params());
  NetParts::Trainable(nnet)[0]->Update().learning_rate = kRate;
  EXPECT_NEAR(StepRunner(nnet).Train(HeldFrames(on_disk, nnet).From(0), 9, 100).sum, by_utterance,
              1e-4);
  step.AddMat(-1, ToHost(NetParts::Trainable(nnet)[0]->Params()));
  const double gain = ScorePieces(nnet, on_disk, InOrder(2)).objective.sum - by_utterance;
  EXPECT_NEAR(gain / (TraceMatMat(step, step, kTrans) / kRate), 1, 0.02);
}

/// More layers than there are branches, and sizes for which the GPU's products are cuBLAS's.
TEST_P(Steps, ReplayedGiveWhatQueuedOnesDo) {
  const int32 size = GetParam() == kGpu ? 256 : 16;
  const int32 width = size / 2;
  std::string config;
  for (int layer = 0; layer < 10; ++layer) {
    config += fmt::format(
        "AffineComponentPreconditionedOnline input-dim={0} output-dim={1} update-period={2} "
        "rank-in=5 rank-out=7 learning-rate=1e-5\nPnormComponent input-dim={1} output-dim={0}\n"
        "NormalizeComponent dim={0}\n",
        width, 4 * width, 2 + layer % 2);
  }
  const Nnet start = NetOf(config + fmt::format("SoftmaxComponent dim={}", width));
  const HeldFrames frames(RandomFrames(Dir(), 20 * size, width, width), start);
  const std::array nets = {Reread<Nnet>(start, true), Reread<Nnet>(start, true),
                           Reread<Nnet>(start, true)};
  StepRunner(nets[0]).Train(frames.From(0), 20 * size, size);
  StepRunner queued(nets[1]);  // Short minibatches are not recorded.
  for (int32 i = 0; i < 20; ++i) queued.Train(frames.From(i * size), size, size + 1);
  for (size_t layer = 0; layer < 10; ++layer) {
    EXPECT_LE(RelativeError(Change(nets[0], start, layer), Change(nets[1], start, layer)), 2e-3);
  }

  std::stringstream state;
  StepRunner first(nets[2]);
  first.Train(frames.From(0), 12 * size, size);
  first.Write(state);
  StepRunner second(nets[2]);
  second.Read(state);
  second.Train(frames.From(12 * size), 8 * size, size);
  EXPECT_TRUE(Bytes(nets[2], true) == Bytes(nets[0], true));
}

TEST_P(Steps, DropoutIsNewInEachReplay) {
  const Nnet nnet = NetOf(
      "AffineComponent input-dim=4 output-dim=200 learning-rate=0\n"
      "DropoutComponent dim=200 dropout-proportion=0.25 dropout-scale=0.4\nSoftmaxComponent "
      "dim=200");
  const HeldFrames frames(RandomFrames(Dir(), 8, 4, 3), nnet);
  StepRunner step_runner(nnet);
  std::set<double> objectives;
  for (int i = 0; i < 4; ++i) objectives.insert(step_runner.Train(frames.From(0), 8, 8).sum);
  EXPECT_EQ(objectives.size(), 4);

  CuMatrix<float> ones(50, 200);
  ones.Set(1);
  const std::vector<double> factors = Elements(
      NetOf("DropoutComponent dim=200 dropout-proportion=0.25 dropout-scale=0.4").Compute(ones));
  const auto near = [&](double x) {
    return std::ranges::count_if(factors, [&](double f) { return std::abs(f - x) < 1e-6; });
  };
  EXPECT_NEAR(near(0.4), 2500, 200);
  EXPECT_EQ(near(0.4) + near(1.2), 10000);
}

DOPPIO_RUN_ON_BOTH(Steps);

}  // namespace
}  // namespace doppio::test
