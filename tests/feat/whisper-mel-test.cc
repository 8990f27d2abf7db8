#include "doppio/feat/whisper-mel.h"

#include <nlohmann/json.hpp>

#include "feat/signals.h"
#include "support/npy.h"

namespace doppio::test {
namespace {

using Whisper = OnBoth;
using WhisperReference = OnBothWithReference;
DOPPIO_RUN_ON_BOTH(Whisper);
DOPPIO_RUN_ON_BOTH(WhisperReference);

constexpr SampleScale kUnit = SampleScale::kUnit;

void ExpectAgreement(const Matrix<float>& found, const Matrix<double>& expected) {
  const Matrix<double> errors = AbsoluteErrors(ToHost(found), expected);
  EXPECT_LE(errors.Max(), 5e-4);
  EXPECT_LE(errors.Sum() / errors.NumRows() / errors.NumCols(), 5e-6);
}

TEST_P(WhisperReference, MatchesAllThreeImplementations) {
  const auto cases = nlohmann::json::parse(ReadFile(Reference("mel/manifest.json")))["cases"];
  ASSERT_GE(cases.size(), 14);
  for (const auto& one : cases) {
    SCOPED_TRACE(one["name"].get<std::string>());
    const Npy audio = ReadNpy(Reference("mel/" + one["inputs"]["audio"].get<std::string>()));
    const Npy expected = ReadNpy(Reference("mel/" + one["expected"].get<std::string>()));
    const std::string padding = one["options"]["padding"];
    const WhisperMel mel({one["options"]["n_mels"], padding == "plain" ? WhisperPadding::kPlain
                                                    : padding == "append"
                                                        ? WhisperPadding::kAppend
                                                        : WhisperPadding::kChunk});
    const Signal signal(audio.values.Row(0), audio.is_integer ? SampleScale::kInt16 : kUnit);
    ForEachIsa([&] { ExpectAgreement(OnDevice(mel, signal), ToHost(expected.values)); });
  }
}

/// Of 80 bands, for the signal cut or filled with zeros to `length`.
Matrix<double> PlainWhisper(const Vector<float>& x, int32 length) {
  const auto edge = [](int32 j) {
    const double mel = j * (15 + 27 * std::log(8) / std::log(6.4)) / 81;
    return mel < 15 ? 200 * mel / 3 : 1000 * std::pow(6.4, (mel - 15) / 27);
  };
  Matrix<double> bands(80, length / 160);
  for (int32 t = 0; t < bands.NumCols(); ++t) {
    std::vector<double> frame(400);
    for (int32 j = 0; j < 400; ++j) {
      const int32 i = length - 1 - std::abs(length - 1 - std::abs(160 * t + j - 200));
      frame[j] = i < x.Dim() ? x(i) * (0.5 - 0.5 * std::cos(std::numbers::pi * j / 200)) : 0;
    }
    const std::vector<double> powers = PlainPowers(frame, 400);
    for (int32 b = 0; b < 80; ++b) {
      const double low = edge(b), centre = edge(b + 1), high = edge(b + 2);
      double sum = 0;
      for (int32 k = 0; k < 200; ++k) sum += Triangle(40 * k, low, centre, high) * powers[k];
      bands(b, t) = std::log10(std::max(sum * 2 / (high - low), 1e-10)) / 4 + 1;
    }
  }
  bands.ApplyFloor(bands.Max() - 2);
  return bands;
}

TEST_P(Whisper, ShortSignalsFollowTheFormulas) {
  for (const int32 size : {0, 1, 200, 201, 319, 320, 321, 440, 441, 5119, 5400}) {
    SCOPED_TRACE(size);
    const Vector<float> x = Noise(size, 0.1F);
    for (const int32 zeros : {30, 900}) {
      if (size + zeros <= 200) continue;
      ExpectAgreement(OnDevice(WhisperMel({80, WhisperPadding::kAppend, zeros}), {x, kUnit}),
                      PlainWhisper(x, size + zeros));
    }
    const Matrix<float> appended = OnDevice(WhisperMel({80, WhisperPadding::kAppend}), {x, kUnit});
    EXPECT_EQ(appended.NumCols(), size / 160 + 3000);
    EXPECT_EQ(Elements(OnDevice(WhisperMel({80, WhisperPadding::kChunk}), {x, kUnit})),
              Elements(appended.ColRange(0, 3000)));
    if (size == 0) {
      EXPECT_THAT(Elements(appended), testing::Each(-1.5));
    }
    if (size > 200) {
      ExpectAgreement(OnDevice(WhisperMel(), {x, kUnit}), PlainWhisper(x, size));
    } else {
      EXPECT_ERROR(OnDevice(WhisperMel(), {x, kUnit}), "too few for Whisper's features");
    }
  }
  EXPECT_ERROR(WhisperMel({.n_mels = 0}), "80 or 128");
}

TEST_P(Whisper, AChunkIgnoresWhatFollowsIt) {
  Vector<float> x = Noise(490000, 0.1F);
  x.Range(480000, 10000).Scale(1e6);
  EXPECT_EQ(Elements(OnDevice(WhisperMel({128, WhisperPadding::kChunk}), {x, kUnit})),
            Elements(OnDevice(WhisperMel({128}), {x.Range(0, 480000), kUnit})));
}

TEST_P(Whisper, EachClipOfABatchHasItsOwnClamp) {
  std::vector<Vector<float>> clips(37);
  std::vector<Signal> signals;
  for (int32 i = 0; i < 37; ++i) {
    clips[i] = Noise(i * 1777, std::pow(10.0F, -(i % 6)));
    signals.emplace_back(clips[i], kUnit);
  }
  const WhisperMel mel({80, WhisperPadding::kAppend, 2000});
  std::vector<CuMatrix<float>> each;
  CuMatrix<float> joined;
  mel.Compute(signals, &each);
  const std::vector<int32> starts = mel.ComputeJoined(signals, &joined);
  for (int32 i = 0; i < 37; ++i) {
    const Matrix<float> alone = OnDevice(mel, signals[i]);
    EXPECT_EQ(Elements(each[i]), Elements(alone));
    EXPECT_EQ(Elements(joined.ColRange(starts[i], starts[i + 1] - starts[i])), Elements(alone));
    EXPECT_FLOAT_EQ(alone(0, alone.NumCols() - 1), std::max(alone.Max() - 2, -1.5F));
  }
}

TEST_P(Whisper, ThreeHoursShareOneClamp) {
  Vector<float> period = Noise(3200, 0.01F);
  period.Range(0, 1600).SetZero();
  Vector<float> x = RepeatedForThreeHours(period);
  x(x.Dim() - 500) = 100;  // The peak is in the last tile.
  const Matrix<float> mel = OnDevice(WhisperMel(), {x, kUnit});
  ASSERT_EQ(mel.NumCols(), 1080000);
  const Matrix<float> end = OnDevice(WhisperMel(), {x.Range(x.Dim() - 9600, 9600), kUnit});
  int64 wrong = 0;
  for (int32 b = 0; b < 80; ++b) {
    const float *row = mel.RowData(b), *repeated = end.RowData(b) + 20;
    for (int32 t = 20; t < 1079980; ++t) wrong += row[t] == repeated[t % 20] ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(Elements(mel.ColRange(1079980, 20)), Elements(end.ColRange(40, 20)));
  EXPECT_EQ(mel(0, 5), end.Max() - 2);
}

TEST_P(Whisper, ANanSpoilsOnlyItsFrames) {
  Vector<float> x = Noise(16000, 0.1F);
  x(8000) = NAN;
  const Matrix<float> mel = OnDevice(WhisperMel(), {x, kUnit});
  for (int32 t = 0; t < 100; ++t) EXPECT_EQ(std::isnan(mel(40, t)), t >= 49 && t <= 51) << t;
}

TEST_P(Whisper, AGraphReplaysItOnNewSamples) {
  const Vector<float> first = Noise(9000, 0.1F), second = Noise(9000, 0.5F);
  CuVector<float> x(first);
  CuMatrix<float> mel(80, 56, kUndefined, kStrideEqualNumCols), of_host(mel);
  CuGraph graph([&] {
    WhisperMel().Compute({x, kUnit}, &mel);
    WhisperMel().Compute({first, kUnit}, &of_host);
  });
  x.CopyFromVec(second);
  graph.Replay();
  EXPECT_EQ(Elements(mel), Elements(OnDevice(WhisperMel(), {second, kUnit})));
  EXPECT_EQ(Elements(of_host), Elements(OnDevice(WhisperMel(), {first, kUnit})));
}

TEST(WhisperAudio, IsTheMeanOfTheChannelsAt16Kilohertz) {
  Audio stereo{48000, Matrix<float>(2, 4800)};
  stereo.samples.Row(0).Set(100);
  stereo.samples.Row(1).Set(300);
  const Audio mono = ToWhisperAudio(stereo);
  EXPECT_EQ(mono.sample_rate, 16000);
  ASSERT_EQ(mono.samples.NumRows(), 1);
  ASSERT_EQ(mono.samples.NumCols(), 1600);
  EXPECT_NEAR(mono.samples(0, 800), 200, 1e-3);
  EXPECT_EQ(Elements(ToWhisperAudio(mono).samples), Elements(mono.samples));
  EXPECT_ERROR(ToWhisperAudio({0, mono.samples}), "cannot resample from 0 Hz");
}

}  // namespace
}  // namespace doppio::test
