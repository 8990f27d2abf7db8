#include <future>
#include <random>

#include "doppio/io/audio.h"
#include "doppio/io/resample.h"
#include "doppio/metrics/score-files.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "metrics/plain-scores.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

constexpr int32 kWideband = 16000;

Samples Hiss(int32 count, double level, uint32 seed) {
  std::mt19937 random(seed);
  Samples noise(count);
  for (double& x : noise) x = level * (static_cast<double>(random() % 20001) / 10000 - 1);
  return noise;
}

/// Bursts of noise at uneven times, with near silence between some. The seed moves the waveform,
/// and not the bursts.
Samples Bursts(int32 count, int32 rate, uint32 seed = 1) {
  Samples x = Hiss(count, 0.3, seed);
  for (int32 n = 0; n < count; ++n) {
    const double t = 1.0 * n / rate;
    x[n] *= 1e-3 + std::pow(std::sin(9 * t + 2 * t * t), 4);
  }
  return x;
}

Samples Plus(Samples x, const Samples& y, double scale = 1) {
  for (size_t n = 0; n < x.size(); ++n) x[n] += scale * y[n];
  return x;
}

Samples Noisy(const Samples& x, double level) {
  return Plus(x, Hiss(static_cast<int32>(x.size()), level, 2));
}

Samples Delayed(Samples x, int32 delay) {
  delay > 0 ? x.insert(x.begin(), delay, 0) : x.erase(x.begin(), x.begin() - delay);
  return x;
}

SubVector<double> Mono(const Samples& x) { return {x.data(), static_cast<int32>(x.size())}; }

Matrix<double> Stacked(const std::vector<Samples>& rows) {
  Matrix<double> matrix(static_cast<int32>(rows.size()), static_cast<int32>(rows[0].size()));
  for (int32 r = 0; r < matrix.NumRows(); ++r) matrix.Row(r).CopyFromVec(Mono(rows[r]));
  return matrix;
}

Scorer AllButVisqol() {
  ScoreOptions options;
  options.metrics.erase(options.metrics.begin());
  return Scorer(options);
}

double ValueOf(const PairScores& scores, Metric metric) {
  EXPECT_EQ(scores[metric].reason, "");
  return scores[metric].value.value_or(NAN);
}

std::vector<std::optional<double>> ValuesOf(const PairScores& scores) {
  std::vector<std::optional<double>> values{scores.delay_s};
  for (const MetricScore& score : scores.by_metric) values.push_back(score.value);
  return values;
}

void ExpectDefinitions(const Samples& x, const Samples& y, int32 rate) {
  const auto [stoi, estoi] = PlainStoi(x, y, rate);
  const double mel = PlainMelDistance(x, y, rate), stft = PlainStftDistance(x, y);
  const detail::Isa chosen = detail::ActiveIsa();
  for (const detail::Isa isa : {detail::Isa::kBaseline, detail::Isa::kAvx2, detail::Isa::kAvx512}) {
    if (isa > detail::BestIsa()) continue;
    detail::SetIsa(isa);
    EXPECT_NEAR(Stoi(Mono(x), Mono(y), rate), stoi, 1e-11);
    EXPECT_NEAR(Estoi(Mono(x), Mono(y), rate), estoi, 1e-11);
    EXPECT_NEAR(SiSdr(Mono(x), Mono(y)), PlainSiSdr(x, y), 1e-10);
    EXPECT_NEAR(MelDistance(Mono(x), Mono(y), rate), mel, 1e-5);
    EXPECT_NEAR(StftDistance(Mono(x), Mono(y)), stft, 1e-5);
  }
  detail::SetIsa(chosen);
}

class Scoring : public OnBoth {};
DOPPIO_RUN_ON_BOTH(Scoring);

TEST_P(Scoring, FollowsTheDefinitionsAtAnyRate) {
  for (const int32 rate : {4000, 8000, 10000, 11025, 12345, 16000, 20000, 44100, 48000}) {
    SCOPED_TRACE(rate);
    const Samples x = Bursts(rate + rate / 7, rate);
    ExpectDefinitions(x, Noisy(x, 0.05), rate);
  }
}

TEST_P(Scoring, FollowsTheDefinitionsAtTheEndsOfFramesAndTiles) {
  for (const int32 count : {4097, 4224, 4225, 5120, 8064, 8193, 16384, 16385}) {
    SCOPED_TRACE(count);
    const Samples x = Hiss(count, 0.2, 1);
    ExpectDefinitions(x, Noisy(x, 0.1), 10000);
  }
  const Samples x = Hiss(1025, 0.2, 1), y = Noisy(x, 0.1);
  EXPECT_NEAR(MelDistance(Mono(x), Mono(y), 8000), PlainMelDistance(x, y, 8000), 1e-5);
}

TEST_P(Scoring, GivesEqualSignalsAndSilenceTheEndsOfEachRange) {
  const Samples x = Bursts(kWideband, kWideband), silence(kWideband);
  const PairScores equal = AllButVisqol().Score(Mono(x), Mono(x), kWideband);
  for (const Metric metric : {Metric::kStoi, Metric::kEstoi})
    EXPECT_NEAR(ValueOf(equal, metric), 1, 1e-14);
  EXPECT_EQ(ValueOf(equal, Metric::kSiSdr), 150);
  EXPECT_EQ(ValueOf(equal, Metric::kMelDistance) + ValueOf(equal, Metric::kStftDistance), 0);
  const PairScores lost = AllButVisqol().Score(Mono(x), Mono(silence), kWideband);
  for (const Metric metric : {Metric::kStoi, Metric::kEstoi}) EXPECT_EQ(ValueOf(lost, metric), 0);
  EXPECT_EQ(lost[Metric::kSiSdr].reason, "the degraded signal is silent");
  EXPECT_NEAR(ValueOf(lost, Metric::kStftDistance), PlainStftDistance(x, silence), 1e-4);
}

TEST_P(Scoring, SiSdrIgnoresScaleAndOffsetsEvenWhenLittleIsLeft) {
  const Samples x = Bursts(40001, kWideband), y = Noisy(x, 3e-8), offset(x.size(), 5);
  const Samples shifted = Plus(x, offset), changed = Plus(offset, y, -7);
  EXPECT_GT(PlainSiSdr(x, y), 130);
  EXPECT_NEAR(SiSdr(Mono(shifted), Mono(changed)), PlainSiSdr(x, y), 1e-6);
}

TEST_P(Scoring, RefusesWhatAMetricCannotJudge) {
  const Samples x = Bursts(kWideband, kWideband), offset(kWideband, 0.1),
                brief = Hiss(1024, 0.1, 1);
  Samples broken = x;
  broken.back() = NAN;
  for (const Samples& silent : {Samples(kWideband), offset}) {
    EXPECT_ERROR(Stoi(Mono(silent), Mono(x), kWideband), "stoi: the reference is silent");
    EXPECT_ERROR(SiSdr(Mono(silent), Mono(x)), "si-sdr: the reference is silent");
    EXPECT_ERROR(SiSdr(Mono(x), Mono(silent)), "the degraded signal is silent");
  }
  const Samples nearly = Hiss(4096, 0.1, 1), loud = Plus(x, x, 32767);
  EXPECT_ERROR(Estoi(Mono(nearly), Mono(nearly), 10000), "has 29 frames, and needs 30");
  EXPECT_ERROR(Stoi(Mono(x).Range(0, 9), Mono(x).Range(0, 9), 10000), "has 0 frames");
  EXPECT_ERROR(StftDistance(Mono(brief), Mono(brief)), "1024 samples, and need 1025");
  EXPECT_ERROR(MelDistance(Mono(x), Mono(loud), kWideband), "but full scale is 1");
  EXPECT_ERROR(SiSdr(Mono(x), Mono(broken)), "the degraded signal has a sample that is not finite");
  EXPECT_ERROR(SiSdr(Mono(x), Mono(brief)), "16000 samples and the degraded signal 1024");
  EXPECT_ERROR(SiSdr(Mono({}), Mono({})), "the reference has no samples");
  EXPECT_ERROR(Stoi(Mono(x), Mono(x), 16), "sample rate is 16 Hz");
  EXPECT_ERROR(SiSdr(Stacked({x, x}), Stacked({x, x, x})), "2 channels, and the degraded signal 3");
  EXPECT_ERROR(ParseMetric("PESQ"), "its licence forbids");

  const PairScores cut = AllButVisqol().Score(Mono(x), Mono(x).Range(0, 12000), kWideband);
  EXPECT_THAT(cut[Metric::kSiSdr].reason, HasSubstr("lacks 0.25 s of the reference's 1.00 s"));
  EXPECT_FALSE(cut[Metric::kSiSdr].value);
  const PairScores less = AllButVisqol().Score(Mono(x), Mono(x).Range(0, 13000), kWideband);
  EXPECT_THAT(less.warnings, testing::ElementsAre(HasSubstr("lacks 0.19 s")));
}

TEST_P(Scoring, RemovesADelayToTheSample) {
  const Scorer scorer = AllButVisqol();
  const Samples x = Bursts(3 * kWideband, kWideband), inverted = Plus(Samples(x.size()), x, -1);
  for (const Samples& y : {Noisy(x, 0.01), Noisy(inverted, 0.01), Noisy(x, 1.5)}) {
    const auto undelayed = ValuesOf(scorer.Score(Mono(x), Mono(y), kWideband));
    EXPECT_EQ(undelayed[0], 0);
    for (const int32 delay : {1, 1105, 40000}) {
      auto found = ValuesOf(scorer.Score(Mono(x), Mono(Delayed(y, delay)), kWideband));
      EXPECT_EQ(std::exchange(found[0], 0), 1.0 * delay / kWideband);
      EXPECT_EQ(found, undelayed);
    }
    const PairScores early = scorer.Score(Mono(x), Mono(Delayed(y, -333)), kWideband);
    EXPECT_EQ(early.delay_s, -333.0 / kWideband);
    EXPECT_NEAR(ValueOf(early, Metric::kSiSdr), PlainSiSdr(Delayed(x, -333), Delayed(y, -333)),
                1e-9);
  }
}

TEST_P(Scoring, TakesNoChancePeakForADelay) {
  const Scorer scorer = AllButVisqol();
  const Samples x = Bursts(3 * kWideband, kWideband);
  for (uint32 seed = 5; seed < 10; ++seed) {
    const Samples vocoded = Bursts(3 * kWideband, kWideband, seed);
    EXPECT_EQ(scorer.Score(Mono(x), Mono(Hiss(3 * kWideband, 0.1, seed)), kWideband).delay_s, 0);
    EXPECT_EQ(scorer.Score(Mono(x), Mono(vocoded), kWideband).delay_s, 0);
    EXPECT_NEAR(scorer.Score(Mono(x), Mono(Delayed(vocoded, 640)), kWideband).delay_s.value_or(0),
                0.04, 0.003);
  }
}

TEST_P(Scoring, ScoresEachChannel) {
  const Scorer scorer = AllButVisqol();
  const Samples left = Bursts(kWideband, kWideband), right = Bursts(kWideband, kWideband, 3),
                silence(kWideband);
  const Samples mid = Plus(Plus(silence, left, 0.5), right, 0.5);
  const PairScores collapsed = scorer.Score(Stacked({left, right}), Mono(mid), kWideband);
  EXPECT_EQ(ValuesOf(collapsed),
            ValuesOf(scorer.Score(Stacked({left, right}), Stacked({mid, mid}), kWideband)));
  EXPECT_NEAR(ValueOf(collapsed, Metric::kStoi),
              (PlainStoi(left, mid, kWideband).first + PlainStoi(right, mid, kWideband).first) / 2,
              1e-11);
  EXPECT_NEAR(ValueOf(collapsed, Metric::kStftDistance),
              (PlainStftDistance(left, mid) + PlainStftDistance(right, mid)) / 2, 1e-5);
  // A source on one side: half of the mono signal is then distortion.
  const PairScores panned = scorer.Score(Stacked({silence, right}), Mono(right), kWideband);
  EXPECT_NEAR(ValueOf(panned, Metric::kSiSdr), 0, 1e-9);
  EXPECT_NEAR(ValueOf(panned, Metric::kStoi), 1, 1e-12);
}

TEST_P(Scoring, DependsOnNeitherTheBatchNorTheThreadsNorWhereTheSamplesLie) {
  const Scorer scorer = AllButVisqol();
  std::vector<std::array<Matrix<double>, 2>> signals(12);
  std::vector<AudioPair> pairs;
  for (int32 i = 0; i < 12; ++i) {
    const int32 rate = i % 3 == 0 ? 22050 : kWideband;
    const Samples x = Bursts(i == 4 ? 500 : 17000 + 3001 * i, rate),
                  y = Delayed(Noisy(x, 0.02 * i), 7 * i);
    signals[i] = {Stacked(std::vector(1 + i % 2, x)), Stacked({y})};
    pairs.push_back({signals[i][0], signals[i][1], i == 7 ? 0 : rate});
  }
  const std::vector<PairScores> batch = scorer.Score(pairs);
  EXPECT_THAT(batch[4][Metric::kStoi].reason, HasSubstr("too short"));
  EXPECT_THAT(batch[7].error, HasSubstr("0 Hz"));
  SetNumThreads(1);
  for (int32 i = 0; i < 12; ++i) {
    const CuMatrix<double> x(signals[i][0]), y(signals[i][1]);
    EXPECT_EQ(ValuesOf(scorer.Score(x, y, pairs[i].sample_rate)), ValuesOf(batch[i])) << i;
  }
  SetNumThreads(0);
}

TEST_P(Scoring, BringsTheDegradedSignalToTheReferencesRate) {
  const Samples x = Resample(Bursts(8000, 8000), 8000, kWideband),
                y = Resample(x, kWideband, 48000);
  const CuVector<double> there(Mono(y));
  const PairScores scores = AllButVisqol().Score({{Mono(x), there, kWideband, 48000}})[0];
  EXPECT_GT(ValueOf(scores, Metric::kSiSdr), 70);
  EXPECT_EQ(scores.delay_s, 0);
}

TEST_P(Scoring, PairsMayShareSamplesAtAnySizeAndRate) {
  const Scorer scorer = AllButVisqol();
  const Samples x = Bursts(kWideband, kWideband), other = Noisy(x, 0.05),
                y = Resample(Noisy(x, 0.02), kWideband, 48000);
  const SubVector<double> shorter(y.data(), 44000);
  const std::vector<AudioPair> pairs = {{Mono(x), Mono(y), kWideband, 48000},
                                        {Mono(x), shorter, kWideband, 48000},
                                        {Mono(x), Mono(y), kWideband, 44100},
                                        {Mono(other), Mono(y), kWideband, 48000}};
  const std::vector<PairScores> batch = scorer.Score(pairs);
  for (size_t i = 0; i < pairs.size(); ++i) {
    EXPECT_EQ(batch[i][Metric::kSiSdr].reason, "");
    EXPECT_EQ(ValuesOf(batch[i]), ValuesOf(scorer.Score({pairs[i]})[0])) << i;
  }
}

class ScoringRecordings : public OnBothWithReference {
 protected:
  static std::string Clip(const std::string& name) {
    return Reference("visqol/audio/" + name + ".flac");
  }
  static Matrix<double> Read(const std::string& name) {
    return MonoReader(Clip(name)).ReadChannels(Scorer::kMaxSamples);
  }
  static ScoreOptions WithModels() {
    ScoreOptions options;
    options.model_dir = Reference("visqol/model");
    return options;
  }
};
DOPPIO_RUN_ON_BOTH(ScoringRecordings);

// The values are from pystoi 0.4.1, averaged over the channels, and descript-audiotools 0.7.2.
TEST_P(ScoringRecordings, EqualsPystoiAndAudiotools) {
  struct Case {
    const char *reference, *degraded;
    double stoi, estoi, mel, two_scale_mel, stft;
  };
  constexpr Case kCases[] = {
      {"ca01_8k", "ca01_8k_transcoded", 0.919517152893, 0.870537785641, 1.198024, 0.741747,
       1.254204},
      {"ca01_11025", "ca01_11025_transcoded", 0.923032813385, 0.877466102599, 1.783638, 1.304933,
       2.463501},
      {"ca01_16k", "ca01_16k_transcoded", 0.923056563535, 0.877562814353, 2.369146, 1.912340,
       3.866847},
      {"ca01_22050", "ca01_22050_transcoded", 0.923068269523, 0.877600469577, 2.727311, 2.304737,
       4.765259},
      {"guitar_44100_3s", "guitar_44100_3s_aac", 0.111714996110, 0.090445719612, 2.549815, 1.813298,
       2.799311},
      {"steely48_stereo", "steely48_stereo_lp7", 0.999999884914, 0.999999277271, 1.201696, 1.265585,
       3.654825},
  };
  const Scorer two_scales({{Metric::kMelDistance}, false, {}, {}, true});
  for (const Case& expected : kCases) {
    SCOPED_TRACE(expected.degraded);
    const Matrix<double> reference = Read(expected.reference), degraded = Read(expected.degraded);
    const int32 count = std::min(reference.NumCols(), degraded.NumCols());
    const Channels x = reference.ColRange(0, count), y = degraded.ColRange(0, count);
    const int32 rate = ReadSampleRate(Clip(expected.reference));
    EXPECT_NEAR(Stoi(x, y, rate), expected.stoi, 1e-10);
    EXPECT_NEAR(Estoi({{x, y, rate}})[0].value.value_or(0), expected.estoi, 1e-10);
    EXPECT_NEAR(MelDistance(x, y, rate), expected.mel, 2e-5);
    EXPECT_NEAR(ValueOf(two_scales.Score(x, y, rate), Metric::kMelDistance), expected.two_scale_mel,
                2e-5);
    EXPECT_NEAR(StftDistance(x, y), expected.stft, 2e-5);
  }
}

TEST_P(ScoringRecordings, VisqolsModeFollowsTheRateAndKeepsItsScores) {
  const std::vector<FilePair> pairs = {{Clip("ca01_16k"), Clip("ca01_16k_transcoded_late")},
                                       {Clip("ca01_16k"), Clip("ca01_22050_transcoded")},
                                       {Clip("ca01_8k"), Clip("ca01_8k_transcoded")},
                                       {Clip("CA01_01"), Clip("transcoded_CA01_01")}};
  size_t reported = 0;
  ScoreFiles(Scorer(WithModels()), pairs, [&](size_t i, const PairScores& scores) {
    EXPECT_EQ(i, reported++);
    VisqolOptions options;
    options.use_speech_mode = i < 3;
    options.similarity_to_quality_model = WithModels().model_dir;
    EXPECT_EQ(scores.visqol_mode, i < 3 ? VisqolMode::kSpeech : VisqolMode::kAudio);
    EXPECT_GT(ValueOf(scores, Metric::kStoi), 0.7);
    ScoreFiles(Visqol(options), {pairs[i]}, {true, {}},
               [&](size_t /*only*/, const VisqolResult& alone) {
                 EXPECT_EQ(ValueOf(scores, Metric::kVisqol), alone.moslqo) << i;
               });
  });
  EXPECT_EQ(reported, pairs.size());
}

TEST_P(ScoringRecordings, ASignalMayBeItsOwnReferenceAtAnotherRateThanVisqols) {
  const Scorer scorer(WithModels());
  const Matrix<double> x = Read("ca01_22050"), copy = Read("ca01_22050");
  const PairScores scores = scorer.Score(x, x, 22050);
  EXPECT_GT(ValueOf(scores, Metric::kVisqol), 4);
  EXPECT_EQ(ValuesOf(scores), ValuesOf(scorer.Score(x, copy, 22050)));
}

// The threads of each call end while another keeps the default stream busy.
TEST_P(ScoringRecordings, RunsBesideAnotherThreadsWork) {
  const Scorer scorer(WithModels());
  const Samples x = Bursts(kWideband, kWideband), y = Noisy(x, 0.02);
  const std::vector<AudioPair> pairs = {{Mono(x), Mono(y), kWideband}, {Mono(x), Mono(y), 22050}};
  const auto expected = ValuesOf(scorer.Score(pairs)[0]);
  auto calls = std::async(std::launch::async, [&] {
    for (int i = 0; i < (GetParam() == kGpu ? 50 : 2); ++i) {
      EXPECT_EQ(ValuesOf(scorer.Score(pairs)[0]), expected);
      EXPECT_EQ(ValuesOf(scorer.Score({pairs[0]})[0]), expected);
    }
  });
  while (calls.wait_for(std::chrono::microseconds(50)) != std::future_status::ready) {
    EXPECT_EQ(CuVector<float>(1000).Sum(), 0);
  }
  calls.get();
}

TEST_P(ScoringRecordings, VisqolShowsACollapseToMono) {
  const Scorer scorer(WithModels());
  const auto score = [&](const Channels& x, const Channels& y) {
    return ValueOf(scorer.Score(x, y, 48000), Metric::kVisqol);
  };
  const Matrix<double> stereo(Read("guitar48_stereo").ColRange(48000, 96000));
  Vector<double> mid(stereo.NumCols());
  mid.AddRowSumMat(0.5, stereo);
  EXPECT_NEAR(score(stereo, stereo), 4.732, 1e-3);
  EXPECT_LT(score(stereo, mid), 3.8);
  for (const double right : {0.0, 0.3, 1.0}) {
    Matrix<double> panned(2, mid.Dim());
    panned.CopyRowsFromVec(mid);
    panned.Row(1).Scale(right);
    EXPECT_NEAR(score(panned, panned), 4.732, 1e-3);
    EXPECT_EQ(score(panned, mid) < 4.3, right < 1) << right;
  }
  const Matrix<double> silence(2, mid.Dim());
  EXPECT_EQ(scorer.Score(silence, stereo, 48000)[Metric::kVisqol].reason,
            "in channel 1, the reference is silent; leave the pair out");
}

}  // namespace
}  // namespace doppio::test
