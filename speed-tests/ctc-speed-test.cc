// Times CTC with its log-softmax, and a whole training step of a TDNN-F with it.

#include <fmt/core.h>

#include "base/check.h"
#include "doppio/base/rand.h"
#include "doppio/base/random.h"
#include "doppio/feat/cmvn.h"
#include "doppio/io/parse-options.h"
#include "measure.h"
#include "nnet/components/checks.h"
#include "nnet/ctc/ctc-recipe.h"
#include "nnet/ctc/ctc-step-runner.h"
#include "nnet/data/speech.h"
#include "nnet/model/editing.h"

namespace doppio::test {
namespace {

struct Flags {
  std::string use_gpu = "optional";
  std::string only;
  int32 utterances = 32;
  int32 frames = 333;
  int32 labels = 60;
  int32 tokens = 500;
  int32 layers = 12;
  int32 width = 1024;
  int32 bottleneck = 128;
  int32 steps = 40;

  bool Wants(const std::string& name) const { return only.empty() || only == name; }
};

std::vector<std::vector<int32>> DrawLabels(const Flags& flags) {
  std::vector<std::vector<int32>> labels(flags.utterances, std::vector<int32>(flags.labels));
  for (std::vector<int32>& each : labels) {
    for (int32& id : each) id = RandInt(1, flags.tokens - 1);
  }
  return labels;
}

template <class Real>
void TimeLoss(const std::string& name, const Flags& flags) {
  if (!flags.Wants(name)) return;
  const std::vector<int32> frames(flags.utterances, flags.frames);
  const std::vector<std::vector<int32>> labels = DrawLabels(flags);
  Matrix<Real> on_host(flags.utterances * flags.frames, flags.tokens);
  on_host.SetRandn();
  const CuMatrix<Real> scores(on_host);
  CuMatrix<Real> gradient(scores.NumRows(), scores.NumCols());
  CuVector<Real> losses(flags.utterances);
  const CtcOptions options{CtcOptions::kPaddedByTime};
  const double seconds =
      MedianSeconds([&] { CtcLoss(scores, frames, labels, &losses, &gradient, options); });
  Vector<Real> expected(flags.utterances);
  CtcLoss(on_host, frames, labels, &expected, &on_host, options);
  CheckClose(gradient, CuMatrix<Real>(on_host));
  fmt::print("| {} | {:.3f} | {:.1f} |\n", name, 1e3 * seconds, -losses.Sum() / scores.NumRows());
}

/// Each step draws its augmentation, uploads its labels, and is replayed, as in a run.
void TimeStep(const std::string& name, OptimizerKind optimizer, bool tf32, const Flags& flags) {
  constexpr int32 kBands = 80, kStride = 3;
  if (!flags.Wants(name)) return;
  CuDevice::EnableTf32Compute(tf32);
  const bool is_adam = optimizer == OptimizerKind::kAdamW;
  Nnet nnet = detail::MakeTdnnf({kBands, flags.tokens, flags.width, flags.bottleneck,
                                 std::vector<int32>(flags.layers, kStride), 0, !is_adam});
  detail::SetLearningRate(is_adam ? 1e-3F : 1e-4F, &nnet);
  const int32 frames = kStride * flags.frames;
  CuMatrix<float> features(flags.utterances * frames, kBands, kUndefined, kStrideEqualNumCols);
  features.SetRandn();
  features.Add(detail::kSpeechLevel - 5);
  Matrix<double> stats;
  AccumulateCmvnStats(features, &stats);
  const std::vector<std::vector<int32>> labels = DrawLabels(flags);
  TrainingOptions options;
  options.optimizer = optimizer;
  options.frame_subsampling_factor = kStride;
  detail::CtcStepRunner runner(nnet, {{flags.utterances, flags.frames}}, flags.labels, stats,
                               options);
  const detail::Augmentation augmentation(1, kStride);
  const detail::Timing timing{flags.frames, 0, 1, detail::Timing::kEdge, detail::Timing::kEdge};
  const auto train = [&] {
    for (int32 step = 0; step < flags.steps; ++step) {
      std::vector<detail::ClipToTrain> clips;
      for (int32 n = 0; n < flags.utterances; ++n) {
        const detail::kernels::LogEnergies own{features.RowData(n * frames), frames};
        clips.push_back(
            {augmentation.DrawClip(timing, own, own, own, kBands, detail::NextRandomStream()),
             flags.frames, labels[n]});
      }
      runner.Train(0, clips);
    }
    return runner.TakeTotals().Mean();
  };
  const auto [seconds, first, last] = TimeTraining(name, train);
  fmt::print("| {} | {:.2f} | {:.2f} to {:.2f} |\n", name, 1e3 * seconds / flags.steps, first,
             last);
  CuDevice::EnableTf32Compute(false);
}

void Run(const Flags& flags) {
  fmt::print("| {} utterances of {} frames and {} labels | ms | Objective |\n|---|---|---|\n",
             flags.utterances, flags.frames, flags.labels);
  TimeLoss<float>("ctc", flags);
  TimeLoss<double>("ctc-double", flags);
  for (const bool tf32 : {false, true}) {
    const std::string suffix = tf32 ? "-tf32" : "";
    TimeStep("step" + suffix, OptimizerKind::kAdamW, tf32, flags);
    TimeStep("step-natural-gradient" + suffix, OptimizerKind::kNaturalGradient, tf32, flags);
  }
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) try {
  using doppio::detail::CheckedInt;
  doppio::test::Flags flags;
  doppio::ParseOptions options("Times CTC, and a training step of a TDNN-F with it.");
  options.Register("use-gpu", &flags.use_gpu, "yes, no or optional");
  options.Register("only", &flags.only, "The name of the one line to time");
  options.Register("utterances", &flags.utterances, "In each step");
  options.Register("frames", &flags.frames, "Of each utterance's output");
  options.Register("labels", &flags.labels, "Of each utterance");
  options.Register("tokens", &flags.tokens, "With the blank");
  options.Register("layers", &flags.layers, "Of the TDNN-F");
  options.Register("width", &flags.width, "Of each layer");
  options.Register("bottleneck", &flags.bottleneck, "Of each layer");
  options.Register("steps", &flags.steps, "That a time is the mean of");
  options.Read(argc, argv);
  CheckedInt("--utterances", flags.utterances, 1, 1024);
  CheckedInt("--frames", flags.frames, 1, 10000);
  CheckedInt("--labels", flags.labels, 0, flags.frames / 2);
  CheckedInt("--tokens", flags.tokens, 2);
  CheckedInt("--layers", flags.layers, 0, 100);
  CheckedInt("--steps", flags.steps, 1, 1024);
  doppio::CuDevice::Instantiate().SelectGpuId(flags.use_gpu);
  doppio::SeedRandom(1);
  Run(flags);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "ctc-speed-test: error: %s\n", error.what());
  return 1;
}
