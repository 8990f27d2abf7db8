#include "doppio/feat/mfcc.h"

#include "doppio/feat/cmvn.h"
#include "doppio/feat/corpus.h"
#include "doppio/io/audio.h"
#include "doppio/io/text-file.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Features = WithReference;

fs::path Fixture(const std::string& name) { return Reference("kaldi-features/" + name); }

void CheckMfcc(const std::string& name, const MfccOptions& options) {
  const bool digits = options.frame.sample_frequency == 8000;
  const detail::KeyedFile list(Fixture(digits ? "wav8k.scp" : "wav16k.scp"));
  for (const auto& [key, expected] : ReadArchive(Fixture(name))) {
    const Audio audio = ReadAudio(Fixture(list.Find(key)->value));
    const Matrix<double> errors =
        AbsoluteErrors(ToHost(Mfcc(options).Compute(audio.samples.Row(0))), expected);
    EXPECT_LE(errors.Max(), digits ? 2e-3 : 1e-1) << name << " " << key;
    EXPECT_LE(errors.Sum() / errors.NumRows() / errors.NumCols(), digits ? 2e-4 : 2e-3)
        << name << " " << key;
  }
}

TEST_F(Features, MfccsMatchKaldi) {
  CheckMfcc("mfcc-default.ark", {});
  CheckMfcc("mfcc-8k.ark", {.frame = {.sample_frequency = 8000}});
  CheckMfcc("mfcc-hires.ark",
            {.mel = {.num_mel_bins = 40, .high_freq = -400}, .num_ceps = 40, .use_energy = false});
  CheckMfcc(
      "mfcc-htk.ark",
      {.frame = {.window_type = WindowType::kHamming}, .use_energy = false, .htk_compat = true});
  CheckMfcc("mfcc-nolifter.ark", {.frame = {.sample_frequency = 8000, .snip_edges = false},
                                  .raw_energy = false,
                                  .cepstral_lifter = 0,
                                  .htk_compat = true});
}

/// With as many coefficients as bins and no lifter the DCT is orthogonal, so each frame's MFCCs are
/// as long as its log filterbank. That puts the other framing options to Kaldi's test.
void CheckAgainstFilterbank(const std::string& name, const FrameOptions& frame) {
  const auto [key, expected] = ReadArchive(Fixture(name)).front();
  const Mfcc mfcc({.frame = frame, .num_ceps = 23, .use_energy = false, .cepstral_lifter = 0});
  const detail::KeyedFile list(Fixture("wav16k.scp"));
  const Matrix<float> actual =
      mfcc.Compute(ReadAudio(Fixture(list.Find(key)->value)).samples.Row(0));
  ASSERT_EQ(actual.NumRows(), expected.NumRows());
  for (int32 t = 0; t < actual.NumRows(); ++t)
    EXPECT_NEAR(actual.Row(t).Norm(2), expected.Row(t).Norm(2), 5e-2);
}

TEST_F(Features, UnpaddedBlackmanFramesMatchKaldi) {
  CheckAgainstFilterbank("fbank-nopad.ark", {.frame_length = 20,
                                             .frame_shift = 5,
                                             .window_type = WindowType::kBlackman,
                                             .blackman_coeff = 0.4,
                                             .round_to_power_of_two = false});
}

TEST_F(Features, CmvnMatchesKaldi) {
  const Archive features = ReadArchive(Fixture("mfcc-8k.ark"));
  Matrix<double> speaker;
  for (const auto& [key, matrix] : features) AccumulateCmvnStats(Matrix<float>(matrix), &speaker);
  EXPECT_LE(RelativeError(speaker, ReadArchive(Fixture("cmvn-spk.ark"))[0].second), 1e-6);
  for (size_t i = 0; i < features.size(); ++i) {
    Matrix<float> by_speaker(features[i].second);
    Matrix<float> by_utterance(features[i].second);
    ApplyCmvn(speaker, /*norm_vars=*/true, &by_speaker);
    ApplyCmvn(ReadArchive(Fixture("cmvn-utt.ark"))[i].second, /*norm_vars=*/false, &by_utterance);
    EXPECT_LE(
        AbsoluteErrors(ToHost(by_speaker), ReadArchive(Fixture("apply-spk-vars.ark"))[i].second)
            .Max(),
        5e-5);
    EXPECT_LE(
        AbsoluteErrors(ToHost(by_utterance), ReadArchive(Fixture("apply-utt.ark"))[i].second).Max(),
        5e-5);
  }
}

TEST_F(Features, ACorpusIsNormalisedBySpeaker) {
  WriteFile("utt2spk", ReadFile(Fixture("utt2spk")));
  WriteFile("wav.scp", ReadFile(Fixture("wav8k.scp")));
  for (const char* name : {"7_jackson_0.wav", "3_theo_2.wav"}) fs::copy(Fixture(name), Dir());
  const detail::Corpus corpus = detail::ComputeCorpus(detail::ReadDataDir(Dir()), std::nullopt);
  for (const auto& [key, expected] : ReadArchive(Fixture("apply-spk-vars.ark"))) {
    const int32 first = corpus.starts[corpus.utterances[0].id == key ? 0 : 1];
    EXPECT_LE(
        AbsoluteErrors(ToHost(corpus.features.RowRange(first, expected.NumRows())), expected).Max(),
        2e-4);
  }
}

TEST(Framing, WindowsHaveTheirShapes) {
  Vector<float> ones(5);
  ones.Set(1);
  const auto second_value = [&](WindowType type) {
    const detail::Framer framer({.sample_frequency = 1000,
                                 .frame_length = 5,
                                 .remove_dc_offset = false,
                                 .preemphasis_coefficient = 0,
                                 .window_type = type});
    std::vector<float> frame(framer.FftSize());
    framer.Extract(ones, 0, frame.data());
    return frame[1];
  };
  EXPECT_FLOAT_EQ(second_value(WindowType::kHanning), 0.5);
  EXPECT_FLOAT_EQ(second_value(WindowType::kSine), M_SQRT1_2);
  EXPECT_FLOAT_EQ(second_value(WindowType::kRectangular), 1);
}

TEST(Framing, ShortSignalsAndBadOptions) {
  EXPECT_EQ(Mfcc({}).Compute(Vector<float>(399)).NumRows(), 0);
  EXPECT_FLOAT_EQ(Mfcc({.energy_floor = 2}).Compute(Vector<float>(400))(0, 0), std::log(2));
  EXPECT_EQ(Mfcc({.frame = {.snip_edges = false}}).Compute(Vector<float>(80)).NumRows(), 1);
  EXPECT_ERROR(Mfcc({.mel = {.num_mel_bins = 200}}), "200 mel bins are too many");
  EXPECT_ERROR(Mfcc({.num_ceps = 24}), "cannot give 24");
  EXPECT_ERROR(Mfcc({.frame = {.frame_shift = 0}}), "a frame shift of 0 ms");
}

}  // namespace
}  // namespace doppio::test
