// The parts of training with CTC: stored features, augmentation, buckets, padding and the step.

#include <sstream>

#include "doppio/base/random.h"
#include "doppio/feat/cmvn.h"
#include "doppio/io/resample.h"
#include "doppio/nnet/trainer.h"
#include "kernels/engines.h"
#include "nnet/ctc/ctc-recipe.h"
#include "nnet/ctc/ctc-step-runner.h"
#include "nnet/data/speech.h"
#include "nnet/graph/fused-operations.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "support/testing.h"
#include "support/tone-speech.h"

namespace doppio::test {
namespace {

using detail::Augmentation;

using CtcTraining = OnBoth;

Matrix<float> AllFrames(const detail::FeatureStore& store,
                        const detail::StoredUtterance& utterance) {
  Matrix<float> rows(utterance.frames, store.Dim(), kUndefined, kStrideEqualNumCols);
  store.Read(utterance, 0, &rows);
  return rows;
}

TEST_P(CtcTraining, StoredFeaturesAreThoseOfEachSegmentAtTheStoresRate) {
  ToneSpeech left(11025, 1);
  left.SayAny({"ab", "é語"}, 90);
  std::vector<float> both;
  for (const float x : left.samples) both.insert(both.end(), {std::round(x), 0});
  WriteWav("r.wav", left.rate, both, 2);
  WriteFile("wav.scp", "r r.wav\n");
  WriteFile("segments", "all r 0 -1\nfirst r 0.4 36 0\nwithin r 2 2.8 0\n");
  const detail::DataDir dir = detail::ReadDataDir(Dir());
  const auto store = detail::NewFilterbankStore(8000, Dir());
  const auto stored = store->Add(dir, std::vector<size_t>{0, 1, 2}, {});
  const Fbank fbank(
      {.frame = {.sample_frequency = 8000, .dither = 0}, .mel = {.num_mel_bins = 40}});
  for (size_t i = 0; i < 3; ++i) {
    const auto range =
        dir.utterances[i].segment.Locate(left.rate, static_cast<int32>(left.samples.size()));
    std::vector<double> samples(range.count);
    for (int64 n = 0; n < range.count; ++n)
      samples[n] = both[2 * (range.first + n)] / (i == 0 ? 2 : 1);
    samples = Resample(samples, left.rate, 8000);
    Matrix<float> expected;
    const Vector<float> narrow(
        SubVector<double>(samples.data(), static_cast<int32>(samples.size())));
    fbank.Compute(Signal(narrow, SampleScale::kInt16), &expected);
    EXPECT_LT(RelativeError(ToHost(AllFrames(*store, stored[i].value())), ToHost(expected)), 1e-4)
        << i;
  }
  // Half the amplitude is a quarter of the energy.
  EXPECT_NEAR(stored[1].value().level - stored[0].value().level, std::log(4), 0.05);

  const detail::StoredUtterance& within = stored[2].value();
  const Matrix<float> whole = AllFrames(*store, within);
  for (const int32 first : {-9, -2, within.frames - 3, within.frames + 4}) {
    Matrix<float> rows(6, 40, kUndefined, kStrideEqualNumCols);
    store->Read(within, first, &rows);
    for (int32 r = 0; r < 6; ++r) {
      EXPECT_EQ(Elements(rows.Row(r)),
                Elements(whole.Row(std::clamp(first + r, 0, within.frames - 1))));
    }
  }
}

constexpr int32 kToyBands = 16;

CuMatrix<float> ToyEnergies(int32 frames) {
  CuMatrix<float> energies(frames, kToyBands, kUndefined, kStrideEqualNumCols);
  energies.SetRandn();
  energies.Add(15);
  return energies;
}

detail::kernels::Clip ClipOf(const CuMatrix<float>& energies, float strength, uint64 seed) {
  const Augmentation changes(strength, 3);
  const detail::kernels::LogEnergies own{energies.Data(), energies.NumRows()};
  return changes.DrawClip(changes.DrawTiming(own.frames, 0, {seed, 0}), own, own, own, kToyBands,
                          {seed, 1});
}

Matrix<double> Mixed(detail::kernels::Clip clip, int32 first, int32 count) {
  clip.last_time = first + count - 2;
  const CuArray<detail::kernels::Clip> clips(std::vector{clip});
  CuArray<int32> times(count);
  times.Sequence(first);
  CuMatrix<float> normalization(2, kToyBands), out(count, kToyBands);
  normalization.Row(0).Set(15);
  normalization.Row(1).Set(2);
  detail::kernels::ForEach(
      detail::Device{},
      detail::kernels::MixClips{clips.Data(), 1, times.Data(), detail::kEnergyFloor,
                                normalization.View(), out.View()},
      out.View().shape);
  return ToHost(out);
}

TEST_P(CtcTraining, AClipIsTheScoringInputUntilItIsChanged) {
  const CuMatrix<float> energies = ToyEnergies(200);
  Matrix<double> expected(207, kToyBands);
  for (int32 r = 0; r < 206; ++r) {
    expected.Row(r).CopyFromVec(energies.Row(std::clamp(r - 3, 0, 199)));
    expected.Row(r).Add(-15);
  }
  expected.Scale(2);
  detail::kernels::Clip clip = ClipOf(energies, 0, 1);
  EXPECT_LT(RelativeError(Mixed(clip, -3, 207), expected), 1e-5);

  clip.speed = 2;
  clip.gain = 1;
  clip.after = {};
  const Matrix<double> fast = Mixed(clip, 0, 103);
  EXPECT_NEAR(fast(40, 5), expected(83, 5) + 2, 1e-4);
  EXPECT_EQ(fast(101, 5), 2 * (detail::kEnergyFloor - 15));

  double masked_rows = 0, masked = 0;
  for (uint64 seed = 0; seed < 50; ++seed) {
    const Matrix<double> changed = Mixed(ClipOf(energies, 1, seed), 0, 200);
    EXPECT_GT(RelativeError(changed.RowRange(0, 199), expected.RowRange(3, 199)), 0.5);
    for (int32 r = 0; r < 199; ++r) {
      const auto zeros = std::count(changed.RowData(r), changed.RowData(r) + kToyBands, 0);
      masked_rows += zeros == kToyBands ? 1.0 / 199 / 50 : 0;
      masked += zeros < kToyBands ? static_cast<double>(zeros) / kToyBands / 199 / 50 : 0;
    }
  }
  EXPECT_THAT(masked_rows, testing::AllOf(testing::Gt(0.05), testing::Lt(0.25)));
  EXPECT_THAT(masked, testing::AllOf(testing::Gt(0.08), testing::Lt(0.3)));
}

TEST(Batchers, UseEachUtteranceOnceInABucketThatHoldsIt) {
  std::vector<detail::Batcher::Length> lengths;
  lengths.reserve(2000);
  for (int32 i = 0; i < 2000; ++i) lengths.push_back({i == 0 ? 9000 : 1 + i * 7919 % 1500, 0});
  for (auto& [frames, needed] : lengths) needed = frames % 5 == 0 ? (frames + 2) / 3 : 0;
  const detail::Batcher batcher(lengths, Augmentation(1, 3), {16, 600000, 20}, 7);
  EXPECT_LE(batcher.Buckets().size(), 30);
  const detail::EpochPlan plan = batcher.Plan(3);
  EXPECT_EQ(plan.bufferfuls.size(), 3);
  EXPECT_NE(plan.bufferfuls, batcher.Plan(4).bufferfuls);
  EXPECT_TRUE(std::ranges::is_sorted(plan.minibatches, {}, &detail::Minibatch::bufferful));
  std::vector<int32> uses(lengths.size());
  double used = 0, room = 0;
  for (const auto& [bufferful, number, picks] : plan.minibatches) {
    const detail::Bucket bucket = batcher.Buckets()[number];
    EXPECT_LE(picks.size(), bucket.sequences);
    room += bucket.sequences * bucket.outputs;
    for (const auto& [utterance, timing] : picks) {
      ++uses[utterance];
      used += timing.outputs;
      EXPECT_LE(timing.outputs, bucket.outputs);
      EXPECT_GE(timing.outputs, lengths[utterance].needed);
      EXPECT_EQ(std::ranges::count(plan.bufferfuls[bufferful], utterance), 1);
    }
  }
  EXPECT_THAT(uses, testing::Each(1));
  EXPECT_GT(used / room, 0.8);
}

Nnet ToyTdnnf(int32 outputs = 5) {
  SeedRandom(3);
  return detail::MakeTdnnf({kToyBands, outputs, 64, 8, {3, 6}, 0, false});
}

// Adam's first moments are the gradients, so its state shows them.
TEST_P(CtcTraining, PaddingChangesNeitherTheLossNorBatchNormNorTheGradient) {
  const std::vector<CuMatrix<float>> utterances = [] {
    std::vector<CuMatrix<float>> made;
    for (const int32 frames : {60, 60, 31}) made.push_back(ToyEnergies(frames));
    return made;
  }();
  const std::vector<int32> tokens = {2, 3, 3, 1, 4, 1};
  Matrix<double> stats;
  AccumulateCmvnStats(utterances[0], &stats);
  struct Result {
    double objective;
    Matrix<double> gradients{1, 1};
    std::vector<double> statistics{};
  };
  const auto step = [&](detail::Bucket bucket, int32 count) {
    Nnet nnet = ToyTdnnf();
    detail::SetLearningRate(0, &nnet);
    TrainingOptions options;
    options.optimizer = OptimizerKind::kAdamW;
    options.frame_subsampling_factor = 3;
    detail::CtcStepRunner runner(nnet, {{2, 90}, bucket}, 6, stats, options);
    std::vector<detail::ClipToTrain> clips;
    clips.reserve(count);
    for (int32 i = 0; i < count; ++i) {
      clips.push_back({ClipOf(utterances[i], 0, 0), (utterances[i].NumRows() + 2) / 3, tokens});
    }
    for (int32 i = 0; i < 3; ++i) runner.Train(1, clips);  // The later ones are replays.
    Result result{runner.TakeTotals().sum};
    result.statistics = detail::GetStatistics(nnet);
    std::stringstream state;
    runner.Write(state);
    int64 steps = 0;
    ReadBasicType(state, true, &steps);
    Vector<float>().Read(state, true);
    result.gradients.Read(state, true);  // Those of the first layer, which all others reach.
    return result;
  };
  for (const int32 count : {2, 3}) {  // With two, the first bucket has no padding at all.
    const Result tight = step({count, 20}, count), padded = step({5, 47}, count);
    EXPECT_NEAR(padded.objective, tight.objective, 1e-3);
    EXPECT_GT(tight.gradients.FrobeniusNorm(), 1);
    EXPECT_LT(RelativeError(padded.gradients, tight.gradients), 1e-4);
    EXPECT_THAT(padded.statistics, testing::Pointwise(testing::DoubleNear(1e-4), tight.statistics));
    // The first batch-norm has the outputs' rows and 6 more, and its count decays by 0.8 a step.
    EXPECT_NEAR(tight.statistics[0], (count == 2 ? 52 : 69) * (0.8 + 0.64 + 0.512), 1e-6);
  }
}

TEST_P(CtcTraining, ABottleneckInOneProductHasTheGradientsOfSeveral) {
  const Nnet nnet = ToyTdnnf();
  const detail::Flow flow = detail::NetParts::FlowOf(nnet);
  const detail::Plan plan(flow, {{-10, 190}, {0, 0}, 61, 3});
  const auto gradients = [&](bool fuses) {
    detail::Computation computation(flow, std::vector(3, &plan),
                                    {.mode = NnetMode::kTraining, .fuses = fuses});
    SeedRandom(1);
    computation.Value(detail::Flow::kInput).SetRandn();
    computation.Forward();
    computation.BeginBackward().SetRandn();
    std::vector<Matrix<double>> all;
    int32 shifted = 0;
    computation.Backward([&](detail::Operation& learner) {
      CuMatrix<float> gradient(flow.Vertices()[learner.Learner().value()].component->Parameters());
      learner.Gradient(&gradient);
      all.push_back(ToHost(gradient));
      shifted += dynamic_cast<detail::ShiftedSum*>(&learner) != nullptr ? 1 : 0;
    });
    EXPECT_EQ(shifted, fuses ? 2 : 0);
    return all;
  };
  const std::vector<Matrix<double>> fused = gradients(true), plain = gradients(false);
  ASSERT_EQ(fused.size(), 6);
  for (size_t i = 0; i < fused.size(); ++i) EXPECT_LT(RelativeError(fused[i], plain[i]), 1e-4) << i;
}

TEST_P(CtcTraining, RecordingsOfOtherShapesShareTheirScratch) {
  const auto scratch = std::make_shared<detail::Recording::Scratch>();
  CuVector<float> sums(64);
  const auto record = [&](int32 rows) {
    return detail::Recording(
        [&] {
          CuMatrix<float> temporary(rows, 64);
          temporary.Add(1);
          sums.AddRowSumMat(1, temporary);
        },
        scratch);
  };
  const detail::Recording first = record(100);
  const size_t blocks = scratch->lent.size();
  const detail::Recording second = record(90);
  EXPECT_GT(blocks, 0);
  EXPECT_EQ(scratch->lent.size(), blocks);
  for (const detail::Recording* each : {&first, &second, &first}) each->Replay();
  EXPECT_THAT(Elements(sums), testing::Each(290));
}

TEST_P(CtcTraining, NewOutputsLeaveTheOldOnesAsTheyWere) {
  std::istringstream config(
      "input-node name=input dim=3\n"
      "component name=a type=AffineComponent input-dim=3 output-dim=4\n"
      "component name=s type=LogSoftmaxComponent dim=4\n"
      "component-node name=a component=a input=input\n"
      "component-node name=s component=s input=a\n"
      "output-node name=output input=s\n");
  Nnet nnet = Nnet::FromConfig(config, "config");
  const CuMatrix<float> input(Random(5, 3));
  const CuMatrix<float> before = nnet.Compute(input);
  detail::ResizeOutputs(6, 4, &nnet);
  EXPECT_EQ(nnet.NumParameters(), 24);
  CuMatrix<float> after(Reread<Nnet>(nnet, true).Compute(input).ColRange(0, 4));
  after.ApplyLogSoftMaxPerRow();
  EXPECT_LT(RelativeError(ToHost(after), ToHost(before)), 1e-5);
}

TEST_P(CtcTraining, TheDefaultsForLabelsAreNotTakenForTranscripts) {
  WriteFile("data/text", "a one\n");
  TrainingOptions options;
  options.train.dir = Dir() / "data";
  EXPECT_ERROR(Trainer(options, Dir() / "exp"), "start from TrainingOptions::CtcRecipe()");
  EXPECT_EQ(ObjectiveFor(options.train), ObjectiveKind::kCtc);
  EXPECT_EQ(ObjectiveFor({Dir() / "data", "", "ark:ali.ark"}), ObjectiveKind::kCrossEntropy);
  WriteFile("data/utt2label", "a one\n");
  EXPECT_EQ(ObjectiveFor(options.train), ObjectiveKind::kCrossEntropy);
}

DOPPIO_RUN_ON_BOTH(CtcTraining);

}  // namespace
}  // namespace doppio::test
