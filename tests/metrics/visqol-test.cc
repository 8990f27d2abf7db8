#include "doppio/metrics/visqol.h"

#include <nlohmann/json.hpp>
#include <random>

#include "doppio/metrics/visqol-files.h"
#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "metrics/batch/visqol-report.h"
#include "metrics/mappers/mappers.h"
#include "metrics/mappers/model-files.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

fs::path Data(const std::string& name) { return Reference("visqol/" + name); }

void ExpectNear(const std::vector<double>& found, const json& expected, double tolerance) {
  EXPECT_THAT(found, testing::Pointwise(testing::DoubleNear(tolerance),
                                        expected.get<std::vector<double>>()));
}

VisqolOptions OptionsOf(const json& entry) {
  VisqolOptions options;
  options.use_speech_mode = entry["mode"] == "speech";
  options.similarity_to_quality_model = Data("model");
  options.as_upstream = true;
  options.search_window_radius = entry["options"].value("search_window_radius", 60);
  options.disable_global_alignment = entry["options"].value("disable_global_alignment", false);
  options.disable_realignment = entry["options"].value("disable_realignment", false);
  return options;
}

VisqolResult ScoreCase(const json& entry) {
  VisqolResult found;
  ScoreFiles(Visqol(OptionsOf(entry)), {{Data(entry["reference"]), Data(entry["degraded"])}}, {},
             [&](size_t /*index*/, const VisqolResult& result) { found = result; });
  return found;
}

void ExpectScores(const json& entry, const VisqolResult& result) {
  VisqolOptions options = OptionsOf(entry);
  std::map<std::string, double> scores{
      {options.use_speech_mode ? "lattice" : "svr", result.moslqo}};
  if (options.use_speech_mode) {
    scores["lattice_fp64"] = result.moslqo;
    options.use_lattice_model = false;
    scores["exponential"] = detail::LoadMapper(options)(result);
    options.use_unscaled_speech_mos_mapping = true;
    scores["exponential_unscaled"] = detail::LoadMapper(options)(result);
  }
  for (const auto& [mapper, score] : scores) {
    const double tolerance = mapper == "lattice" ? 2e-5 : mapper == "lattice_fp64" ? 1e-6 : 1e-9;
    EXPECT_NEAR(score, entry["moslqo"][mapper], tolerance) << mapper;
    if (entry.contains("published_moslqo") && entry["published_moslqo"].contains(mapper)) {
      EXPECT_NEAR(score, entry["published_moslqo"][mapper], 1e-4) << mapper;
    }
  }
}

void ExpectCase(const json& entry) {
  SCOPED_TRACE(entry["name"].get<std::string>());
  const VisqolResult result = ScoreCase(entry);
  if (entry.contains("error")) {
    EXPECT_THAT(result.error,
                HasSubstr(entry["error"] == "sample_rate_mismatch" ? "rates differ" : "too short"));
    return;
  }
  ASSERT_EQ(result.error, "");
  ExpectScores(entry, result);
  EXPECT_NEAR(result.vnsim, entry["vnsim"], 1e-9);
  EXPECT_NEAR(result.alignment_lag_s, entry["alignment_lag_s"], 1e-9);
  ExpectNear(result.fvnsim, entry["fvnsim"], 1e-9);
  ExpectNear(result.fvnsim10, entry["fvnsim10"], 1e-9);
  ExpectNear(result.fvdegenergy, entry["fvdegenergy"], 1e-8);
  ExpectNear(result.fstdnsim, entry["fstdnsim"], 1e-7);
  ExpectNear(result.center_freq_bands, entry["center_freq_bands"], 1e-9);
  ASSERT_EQ(result.patch_sims.size(), entry["patch_sims"].size());
  for (size_t p = 0; p < result.patch_sims.size(); ++p) {
    const VisqolPatch& patch = result.patch_sims[p];
    const json& expected = entry["patch_sims"][p];
    ExpectNear(
        {patch.similarity, patch.ref_patch_start_time, patch.ref_patch_end_time,
         patch.deg_patch_start_time, patch.deg_patch_end_time},
        {expected["similarity"], expected["ref_patch_start_time"], expected["ref_patch_end_time"],
         expected["deg_patch_start_time"], expected["deg_patch_end_time"]},
        1e-9);
    if (expected.contains("freq_band_means"))
      ExpectNear(patch.freq_band_means, expected["freq_band_means"], 1e-9);
  }
}

json Cases() { return json::parse(ReadFile(Data("expected.json")))["cases"]; }

/// Every number of a result, exactly.
std::string Digits(const VisqolResult& result) {
  return result.error + detail::VisqolJson({}, result);
}

class Upstream : public OnBothWithReference {};
DOPPIO_RUN_ON_BOTH(Upstream);

TEST_P(Upstream, AllCasesAgree) {
  const json cases = Cases();
  ASSERT_EQ(cases.size(), 37);
  for (const json& entry : cases) ExpectCase(entry);
}

class Models : public WithReference {};

TEST_F(Models, CasesAgreeOnEachInstructionSet) {
  const detail::Isa chosen = detail::ActiveIsa();
  for (const json& entry : Cases()) {
    if (!entry["name"].get<std::string>().starts_with("speech_16k") &&
        entry["name"] != "audio_44100")
      continue;
    detail::SetIsa(detail::Isa::kBaseline);
    ExpectCase(entry);
    if (detail::BestIsa() != detail::Isa::kAvx512) continue;
    detail::SetIsa(detail::Isa::kAvx2);
    const std::string narrow = Digits(ScoreCase(entry));
    detail::SetIsa(detail::Isa::kAvx512);
    EXPECT_EQ(narrow, Digits(ScoreCase(entry)));
  }
  detail::SetIsa(chosen);
}

TEST_F(Models, GpuGivesTheBitsOfTheCpu) {
  std::vector<std::string> on_cpu;
  for (const json& entry : WhyNoGpu().empty() ? Cases() : json::array())
    on_cpu.push_back(Digits(ScoreCase(entry)));
  UseGpu();
  if (IsSkipped() || HasFatalFailure()) return;
  auto expected = on_cpu.begin();
  for (const json& entry : Cases())
    EXPECT_EQ(Digits(ScoreCase(entry)), *expected++) << entry["name"];
}

TEST_F(Models, AudioModeTakesItsOwnRatesAndNoFaintReference) {
  VisqolOptions options;
  options.similarity_to_quality_model = Data("model");
  Vector<double> noise(Random(1, 100000).Row(0)), dither(Random(1, 100000).Row(0));
  noise.Scale(0.1);
  dither.Scale(1.0 / 32768);
  const Visqol visqol(options);
  for (const int32 rate : {44100, 48000}) EXPECT_GT(visqol.Score(noise, noise, rate).moslqo, 4.7);
  for (const int32 rate : {16000, 32000, 50000}) {
    EXPECT_ERROR(visqol.Score(noise, noise, rate), "audio mode needs 44100 to 48000");
  }
  EXPECT_ERROR(visqol.Score(dither, noise, 48000), "its level is -90.3 dBFS");
  options.allow_silent_reference = true;
  EXPECT_GT(Visqol(options).Score(dither, noise, 48000).moslqo, 4.5);
}

TEST_F(Models, LatticeGivesItsVectors) {
  const detail::Mapper lattice = detail::ReadLattice(Data("model") / detail::kLatticeModel.name);
  const json vectors = json::parse(ReadFile(Data("lattice_vectors.json")))["vectors"];
  ASSERT_FALSE(vectors.empty());
  for (const json& entry : vectors) {
    VisqolResult features;
    entry["fvnsim"].get_to(features.fvnsim);
    entry["fvnsim10"].get_to(features.fvnsim10);
    entry["fstdnsim"].get_to(features.fstdnsim);
    entry["fvdegenergy"].get_to(features.fvdegenergy);
    EXPECT_NEAR(lattice(features), entry["fp64"], 1e-9);
  }
}

TEST_F(Models, DamageIsRefusedByName) {
  const fs::path lattice = Data("model") / detail::kLatticeModel.name;
  const fs::path svr = Data("model") / detail::kSvrModel.name;
  EXPECT_ERROR(detail::ReadLattice(svr), "is not a TensorFlow Lite file");
  EXPECT_ERROR(detail::ReadSvr(lattice), "audio mode needs a LIBSVM model");
  const std::string text = ReadFile(svr), bytes = ReadFile(lattice);
  EXPECT_ERROR(detail::ReadSvr(WriteFile("m", text.substr(0, text.rfind('\n', 9000)))),
               "header says 317");
  EXPECT_ERROR(detail::ReadSvr(WriteFile("m", text + "1 33:1\n")), "m:325: ");
  EXPECT_ERROR(detail::ReadSvr(WriteFile("m", "")), "not a LIBSVM model");
  EXPECT_ERROR(detail::ReadLattice(WriteFile("m", bytes.substr(0, bytes.size() / 2))), "cut short");
  std::mt19937 random(1);
  int refused = 0;
  for (int trial = 0; trial < 30; ++trial) {
    std::string damaged = bytes;
    for (int i = 0; i < 20; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    refused +=
        ErrorOf([&] { detail::ReadLattice(WriteFile("m", damaged)); }).starts_with(Dir().string());
  }
  EXPECT_GT(refused, 0);
}

class Batches : public OnBoth {
 protected:
  ~Batches() override { SetNumThreads(0); }

  enum Scope { kWhatItCanJudge, kAsUpstream };

  static Visqol Exponential(Scope scope = kAsUpstream, bool keep_spectrograms = false) {
    VisqolOptions options;
    options.as_upstream = scope == kAsUpstream;
    options.use_speech_mode = true;
    options.use_lattice_model = false;
    options.keep_spectrograms = keep_spectrograms;
    return Visqol(options);
  }

  /// Bursts of noise.
  static Vector<double> Bursts(int32 size) {
    Vector<double> signal(Random(1, size).Row(0));
    for (int32 n = 0; n < size; ++n)
      signal(n) *= 0.1 * std::pow(std::sin(n / 900.0) * std::sin(n / 2171.0), 2);
    return signal;
  }

  static Vector<double> Degraded(const Vector<double>& clean, int32 dropped) {
    Vector<double> signal(clean.Range(dropped, clean.Dim() - dropped));
    signal.AddVec(0.003, Random(1, signal.Dim()).Row(0));
    return signal;
  }
};
DOPPIO_RUN_ON_BOTH(Batches);

TEST_P(Batches, ResultsDependOnNeitherBatchNorThreadsNorMemory) {
  const Visqol visqol = Exponential();
  std::vector<Vector<double>> signals;
  for (int32 i = 0; i < 9; ++i) {
    signals.push_back(Bursts(15000 + 7001 * i));
    signals.push_back(Degraded(signals.back(), 333 * i));
  }
  signals[6](77) = NAN;
  const std::vector<CuVector<double>> there(signals.begin(), signals.end());
  std::vector<VisqolPair> on_host, mixed;
  std::vector<std::string> alone;
  for (size_t i = 0; i < signals.size(); i += 2) {
    const int32 rate = i % 3 == 0 ? 16000 : 11025;
    on_host.push_back({signals[i], signals[i + 1], rate});
    mixed.push_back({there[i], i % 4 == 0 ? VisqolSignal(there[i + 1]) : signals[i + 1], rate});
    alone.push_back(Digits(visqol.Score({on_host.back()})[0]));
  }
  EXPECT_THAT(alone[3], HasSubstr("not finite"));
  EXPECT_EQ(visqol.Score(there[2], there[3], 11025).alignment_lag_s, 333 / 11025.0);
  for (const int32 threads : {1, 2, 5}) {
    SetNumThreads(threads);
    for (const auto& pairs : {on_host, mixed}) {
      const std::vector<VisqolResult> results = visqol.Score(pairs);
      for (size_t i = 0; i < pairs.size(); ++i) EXPECT_EQ(Digits(results[i]), alone[i]) << i;
    }
  }
  EXPECT_TRUE(visqol.Score({}).empty());
}

TEST_P(Batches, ListsAndPairsBeyondOneBatchAreScored) {
  const Visqol visqol = Exponential();
  const Vector<double> clean = Bursts(2'200'000), noisy = Degraded(clean, 4321);
  const std::vector<VisqolResult> results =
      visqol.Score(std::vector<VisqolPair>(2, {clean, noisy, 16000}));
  EXPECT_EQ(results[0].alignment_lag_s, 4321 / 16000.0);
  EXPECT_GT(results[0].patch_sims.size(), 50);
  for (const VisqolResult& result : results) EXPECT_EQ(Digits(result), Digits(results[0]));

  const VisqolPair part{clean.Range(0, 300'000), noisy.Range(0, 290'000), 16000};
  const std::string alone = Digits(visqol.Score({part})[0]);
  for (const VisqolResult& result : visqol.Score(std::vector(GetParam() == kGpu ? 100 : 5, part))) {
    EXPECT_EQ(Digits(result), alone);
  }
}

TEST_P(Batches, AnyLengthsAndShiftsScoreOrFailCleanly) {
  const Visqol visqol = Exponential(kAsUpstream, /*keep_spectrograms=*/true);
  const Vector<double> clean = Bursts(30000), noisy = Degraded(clean, 0);
  std::mt19937 random(3);
  std::vector<VisqolPair> pairs;
  for (int i = 0; i < 120; ++i) {
    const int32 rate = 4000 + random() % 9000;
    pairs.push_back({clean.Range(random() % 5000, 8400 + random() % 9000),
                     noisy.Range(random() % 5000, 1100 + random() % (i % 2 == 0 ? 2000 : 20000)),
                     rate});
  }
  int scored = 0;
  for (const VisqolResult& result : visqol.Score(pairs)) {
    if (!result.error.empty()) {
      EXPECT_THAT(result.error, HasSubstr("once aligned"));
      continue;
    }
    ++scored;
    EXPECT_TRUE(result.moslqo >= 1 && result.moslqo <= 5 && std::abs(result.vnsim) <= 1);
    EXPECT_EQ(std::min(result.reference_spectrogram.Min(), result.degraded_spectrogram.Min()), 0);
  }
  EXPECT_GT(scored, 80);
}

TEST_P(Batches, WhatItCannotJudgeIsScoredOnlyAsUpstream) {
  const Vector<double> clean = Bursts(96000), noisy = Degraded(clean, 0);
  const auto scaled = [&](double factor, double offset = 0) {
    Vector<double> signal(clean);
    signal.Scale(factor);
    signal.Add(offset);
    return signal;
  };
  const Vector<double> faint = scaled(0.01), on_an_offset = scaled(0.01, 0.3), loud = scaled(32768);
  const std::pair<VisqolPair, const char*> refusals[] = {
      {{clean, noisy, 8000}, "speech mode needs 16000 or more; give --resample"},
      {{faint, noisy, 16000}, "the reference is too quiet"},
      {{on_an_offset, noisy, 16000}, "the reference is too quiet"},
      {{loud, noisy, 16000}, "but full scale is 1"},
      {{clean, loud, 16000}, "but full scale is 1"},
      {{clean, noisy.Range(0, 16000), 16000}, "the degraded signal lacks"},
      {{clean, noisy.Range(50000, 46000), 16000}, "the degraded signal lacks"}};
  const Visqol visqol = Exponential(kWhatItCanJudge);
  for (const auto& [pair, cause] : refusals) {
    EXPECT_THAT(visqol.Score({pair})[0].error,
                testing::AllOf(HasSubstr(cause), HasSubstr("--as_upstream")));
    EXPECT_EQ(Exponential().Score({pair})[0].error, "");
  }
  const Vector<double> soft = scaled(0.1);
  for (const VisqolPair& pair :
       {VisqolPair{soft, noisy, 16000}, VisqolPair{clean, noisy.Range(0, 90000), 16000}}) {
    EXPECT_EQ(Digits(visqol.Score({pair})[0]), Digits(Exponential().Score({pair})[0]));
  }
}

TEST_P(Batches, BadPairsGetTheirCause) {
  const Visqol visqol = Exponential(kWhatItCanJudge);
  const Vector<double> good = Bursts(10240);
  Vector<double> infinite(good), huge(good);
  infinite(10239) = -HUGE_VAL;
  huge.Scale(1e200);
  EXPECT_EQ(visqol.Score(good, good, 16000).vnsim, 1);
  EXPECT_EQ(visqol.Score(good, Vector<double>(10240), 16000).moslqo, 1);
  EXPECT_ERROR(visqol.Score(good.Range(0, 10239), good, 16000),
               "has 10239 samples, and needs 10240");
  EXPECT_ERROR(visqol.Score(good, good.Range(0, 1280), 16000), "degraded signal is too short");
  EXPECT_ERROR(visqol.Score(good, Vector<double>(), 16000), "degraded signal is too short");
  EXPECT_ERROR(visqol.Score(Vector<double>(10240), good, 16000), "the reference is silent");
  EXPECT_ERROR(visqol.Score(good, infinite, 16000),
               "degraded signal has a sample that is not finite");
  EXPECT_ERROR(visqol.Score(huge, good, 16000), "far too large");
  EXPECT_ERROR(visqol.Score(good, good, 0), "the sample rate is 0 Hz");
  EXPECT_ERROR(visqol.Score(SubVector<double>(good.Data(), Visqol::kMaxSamples + 1), good, 16000),
               "too long");
  EXPECT_THAT(Exponential().Score(Bursts(40000), good, 8000).warnings,
              testing::ElementsAre(HasSubstr("meant for 16000"), HasSubstr("5.00 s"),
                                   HasSubstr("past the end")));
  VisqolOptions options;
  options.search_window_radius = -1;
  EXPECT_ERROR(Visqol{options}, "cannot be negative");
}

}  // namespace
}  // namespace doppio::test
