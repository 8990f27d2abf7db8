// Against a plain reading of the formulas. tools/kaldi-test.cc compares with Kaldi's own outputs.

#include "doppio/feat/kaldi-features.h"

#include <bit>
#include <numeric>
#include <random>
#include <thread>

#include "doppio/feat/feature-stream.h"
#include "doppio/runtime/threads.h"
#include "feat/signals.h"
#include "runtime/gpu.h"

namespace doppio::test {
namespace {

using KaldiFeatures = OnBoth;
DOPPIO_RUN_ON_BOTH(KaldiFeatures);

using std::numbers::pi;
constexpr SampleScale kInt16 = SampleScale::kInt16;

double FlooredLog(double x) { return std::log(std::max(x, 0x1p-23)); }

/// With the Hamming window. Returns the log energy.
double PrepareFrame(const FbankOptions& options, std::vector<double>* frame) {
  std::vector<double>& v = *frame;
  const auto size = static_cast<double>(v.size());
  const auto energy = [&] {
    return FlooredLog(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  };
  const double mean = std::accumulate(v.begin(), v.end(), 0.0) / size;
  for (double& x : v) x -= options.frame.remove_dc_offset ? mean : 0;
  const double raw = energy();
  for (size_t i = v.size(); i-- > 0;) {
    v[i] -= options.frame.preemphasis_coefficient * v[i > 0 ? i - 1 : 0];
    v[i] *= 0.54 - 0.46 * std::cos(2 * pi * static_cast<double>(i) / (size - 1));
  }
  return options.raw_energy ? raw : energy();
}

Matrix<double> PlainFbank(const FbankOptions& options, const Vector<float>& x) {
  const FrameOptions& frame = options.frame;
  const double rate = frame.sample_frequency;
  const auto length = static_cast<int32>(rate * 0.001 * frame.frame_length);
  const auto shift = static_cast<int32>(rate * 0.001 * frame.frame_shift);
  const int32 size = frame.round_to_power_of_two ? std::bit_ceil<uint32>(length) : length;
  const int32 n = x.Dim(), bins = options.mel.num_mel_bins, extra = options.use_energy ? 1 : 0;
  const int32 frames = !frame.snip_edges ? (n + shift / 2) / shift
                       : n < length      ? 0
                                         : 1 + (n - length) / shift;
  if (frames == 0) return {};
  const auto mel = [](double hertz) { return 1127 * std::log(1 + hertz / 700); };
  const auto point = [&](int32 j) { return mel(20) + j * (mel(rate / 2) - mel(20)) / (bins + 1); };
  Matrix<double> features(frames, bins + extra);
  for (int32 t = 0; t < frames; ++t) {
    std::vector<double> v(length);
    for (int32 j = 0; j < length; ++j) {
      int32 i = t * shift + j + (frame.snip_edges ? 0 : shift / 2 - length / 2);
      while (i < 0 || i >= n) i = i < 0 ? -i - 1 : 2 * n - 1 - i;
      v[j] = x(i);
    }
    features(t, options.htk_compat ? bins + extra - 1 : 0) = PrepareFrame(options, &v);
    const std::vector<double> powers = PlainPowers(v, size);
    for (int32 b = 0; b < bins; ++b) {
      double sum = 0;
      for (int32 k = 0; k < size / 2; ++k) {
        sum += Triangle(mel(k * rate / size), point(b), point(b + 1), point(b + 2)) *
               (options.use_power ? powers[k] : std::sqrt(powers[k]));
      }
      features(t, b + (options.htk_compat ? 0 : extra)) = FlooredLog(sum);
    }
  }
  return features;
}

TEST_P(KaldiFeatures, AnyFrameSizeFollowsTheFormulas) {
  std::mt19937 random(1);
  const auto coin = [&] { return random() % 2 == 0; };
  // Every radix that has code, primes that have none, and frames too long for a whole GPU tile.
  for (const int32 length :
       {32, 40, 54, 96, 98, 160, 199, 200, 214, 250, 400, 401, 512, 551, 1102, 1200, 2310, 4099}) {
    SCOPED_TRACE(length);
    const int32 shift = 1 + static_cast<int32>(random() % (length + 20));
    const FbankOptions options{.frame = {.sample_frequency = 1000,
                                         .frame_length = length + 0.5F,
                                         .frame_shift = shift + 0.5F,
                                         .snip_edges = coin(),
                                         .dither = 0,
                                         .remove_dc_offset = coin(),
                                         .preemphasis_coefficient = coin() ? 0.6F : 0,
                                         .window_type = "hamming",
                                         .round_to_power_of_two = length % 2 == 1},
                               .mel = {.num_mel_bins = std::min(length / 8, 37)},
                               .use_energy = random() % 4 > 0,
                               .raw_energy = coin(),
                               .htk_compat = coin(),
                               .use_power = coin()};
    Vector<float> x = Noise(length + shift * (length < 1000 ? 37 : 9) + shift / 3, 1000);
    x.Add(300);
    const Matrix<double> expected = PlainFbank(options, x);
    ForEachIsa([&] {
      EXPECT_LE(AbsoluteErrors(ToHost(OnDevice(Fbank(options), {x, kInt16})), expected).Max(),
                2e-4);
    });
  }
}

TEST_P(KaldiFeatures, TheLongestFramesWorkOrAreRefused) {
  const Vector<float> x = Noise(70000, 1000);
  for (const float milliseconds : {700, 2048, 4096}) {
    const Fbank fbank({.frame = {.frame_length = milliseconds, .frame_shift = 500}});
    Matrix<float> expected, found;
    fbank.Compute({x, kInt16}, &expected);
    const std::string error = ErrorOf([&] { found = OnDevice(fbank, {x, kInt16}); });
    if (GetParam() == kGpu && error.find("too long for this GPU") != std::string::npos) {
      EXPECT_TRUE(milliseconds == 4096 || detail::gpu::GetProperties().major != 9);
    } else {
      EXPECT_LE(RelativeError(ToHost(found), ToHost(expected)), 1e-5);
    }
  }
}

TEST_P(KaldiFeatures, ShortSignalsAreMirroredOrEmpty) {
  for (const bool snip : {true, false}) {
    const FbankOptions options{
        .frame = {.snip_edges = snip, .dither = 0, .window_type = "hamming"}};
    for (const int32 size : {0, 1, 79, 80, 200, 201, 399, 400, 560}) {
      const Vector<float> x = Noise(size, 1000);
      const Matrix<double> expected = PlainFbank(options, x);
      const Matrix<float> found = OnDevice(Fbank(options), {x, kInt16});
      ASSERT_EQ(found.NumRows(), expected.NumRows()) << size;
      EXPECT_LE(RelativeError(ToHost(found), expected), 1e-5) << size;
    }
  }
  const Mfcc floored({.frame = {.dither = 0}, .energy_floor = 2});
  EXPECT_NEAR(OnDevice(floored, {Vector<float>(400), kInt16})(0, 0), std::log(2), 1e-6);
}

TEST_P(KaldiFeatures, CepstraAreTheCosineTransform) {
  const Vector<float> x = Noise(6000, 1000);
  const FrameOptions frame{.dither = 0, .window_type = "hamming"};
  const Matrix<double> fbank = PlainFbank({.frame = frame, .use_energy = true}, x);
  Matrix<double> expected(fbank.NumRows(), 19);
  for (int32 t = 0; t < fbank.NumRows(); ++t) {
    expected(t, 18) = fbank(t, 0);
    for (int32 i = 1; i < 19; ++i) {
      for (int32 j = 0; j < 23; ++j) {
        expected(t, i - 1) += std::sqrt(2 / 23.0) * std::cos(pi * i * (j + 0.5) / 23) *
                              (1 + 11 * std::sin(pi * i / 22)) * fbank(t, j + 1);
      }
    }
  }
  const Mfcc mfcc({.frame = frame, .num_ceps = 19, .htk_compat = true});
  ForEachIsa([&] {
    EXPECT_LE(AbsoluteErrors(ToHost(OnDevice(mfcc, {x, kInt16})), expected).Max(), 2e-3);
  });
}

TEST_P(KaldiFeatures, EitherScaleGivesTheSameBits) {
  const Vector<float> x = Noise(3000, 3);
  Vector<float> unit(x);
  unit.Scale(1.0F / 32768);
  for (const bool power : {true, false}) {
    const Fbank fbank({.use_energy = true, .use_power = power});
    EXPECT_EQ(Elements(OnDevice(fbank, {unit, SampleScale::kUnit})),
              Elements(OnDevice(fbank, {x, kInt16})));
  }
}

TEST_P(KaldiFeatures, ABatchGivesWhatEachSignalDoesAlone) {
  std::vector<Vector<float>> on_host(70);
  std::vector<CuVector<float>> on_device(70);
  std::vector<Signal> signals;
  for (int32 i = 0; i < 70; ++i) {
    on_device[i] = on_host[i] = Noise(i * 7919 % 9001 * (i % 5), 1000);
    signals.push_back(i % 3 == 0 ? Signal(on_device[i], kInt16, i) : Signal(on_host[i], kInt16, i));
  }
  const Mfcc mfcc;
  std::vector<CuMatrix<float>> each;
  std::vector<Matrix<float>> by_cpu, fetched;
  CuMatrix<float> joined;
  mfcc.Compute(signals, &each);
  mfcc.Compute(signals, &by_cpu);
  mfcc.ComputeOnDevice(signals, &fetched);
  const std::vector<int32> starts = mfcc.ComputeJoined(signals, &joined);
  SetNumThreads(1);
  for (int32 i = 0; i < 70; ++i) {
    const Matrix<float> alone = OnDevice(mfcc, {on_host[i], kInt16, static_cast<uint64>(i)});
    ASSERT_EQ(starts[i + 1] - starts[i], alone.NumRows());
    EXPECT_EQ(Elements(each[i]), Elements(alone));
    EXPECT_EQ(Elements(fetched[i]), Elements(alone));
    EXPECT_LE(RelativeError(ToHost(by_cpu[i]), ToHost(alone)), 1e-4);
    if (alone.NumRows() == 0) continue;
    EXPECT_EQ(Elements(joined.RowRange(starts[i], alone.NumRows())), Elements(alone));
  }
}

TEST_P(KaldiFeatures, AStreamGivesTheSameBitsInAnyChunks) {
  std::mt19937 random(2);
  for (int32 trial = 0; trial < 40; ++trial) {
    const Mfcc mfcc({.frame = {.frame_length = trial % 3 == 0 ? 25.07F : 25,
                               .frame_shift = trial % 5 == 0 ? 70.07F : 10,
                               .snip_edges = trial % 2 == 0}});
    const Vector<float> x = Noise(static_cast<int32>(random() % (trial < 10 ? 500 : 9000)), 100);
    FeatureStream stream(mfcc, kInt16, 7);
    std::vector<double> found;
    CuMatrix<float> frames;
    const auto keep = [&] { std::ranges::copy(Elements(frames), std::back_inserter(found)); };
    for (int32 done = 0; done < x.Dim(); keep()) {
      const int32 size = std::min<int32>(random() % (3 << trial % 11), x.Dim() - done);
      stream.Accept(x.Range(std::exchange(done, done + size), size), &frames);
    }
    stream.Finish(&frames);
    keep();
    EXPECT_EQ(found, Elements(OnDevice(mfcc, {x, kInt16, 7}))) << trial;
    EXPECT_EQ(stream.NumFramesGiven(), mfcc.NumFrames(x.Dim()));
    EXPECT_ERROR(stream.Accept(x, &frames), "is finished");
  }
}

TEST_P(KaldiFeatures, DitherIsWhiteGaussianNoiseOfItsSeed) {
  const Fbank fbank({.frame = {.frame_length = 25.07F,
                               .dither = 3,
                               .remove_dc_offset = false,
                               .preemphasis_coefficient = 0,
                               .window_type = "rectangular"},
                     .use_energy = true,
                     .use_log_fbank = false});
  const Vector<float> silence(160 * 4000);
  const Matrix<float> features = OnDevice(fbank, {silence, kInt16, DitherSeed("a")});
  const double frames = features.NumRows();
  // A sum of 401 squares has this mean and variance only if they are independent and Gaussian.
  Vector<double> energies(features.NumRows());
  energies.CopyColFromMat(ToHost(features), 0);
  energies.ApplyExp();
  energies.Scale(1.0 / 9);
  energies.Add(-401);
  EXPECT_NEAR(energies.Sum() / frames, 0, 1.5);
  EXPECT_NEAR(VecVec(energies, energies) / frames / 802, 1, 0.08);
  const int32 pairs = energies.Dim() - 1;
  EXPECT_NEAR(VecVec(energies.Range(0, pairs), energies.Range(1, pairs)) / frames / 802, 0, 0.06);

  Matrix<float> of_noise;
  Fbank({.frame = {.frame_length = 25.07F,
                   .frame_shift = 26,
                   .dither = 0,
                   .remove_dc_offset = false,
                   .preemphasis_coefficient = 0,
                   .window_type = "rectangular"},
         .use_log_fbank = false})
      .Compute({Noise(416 * 4000, 3), kInt16}, &of_noise);
  for (int32 b = 0; b < 23; ++b) {
    EXPECT_NEAR(features.ColRange(b + 1, 1).Sum() / frames / (of_noise.ColRange(b, 1).Sum() / 4000),
                1, 0.05);
  }
  EXPECT_EQ(Elements(OnDevice(fbank, {silence, kInt16, DitherSeed("a")})), Elements(features));
  EXPECT_NE(OnDevice(fbank, {silence, kInt16, DitherSeed("b")})(0, 0), features(0, 0));
  EXPECT_NE(OnDevice(fbank, {silence, kInt16, DitherSeed("a", 1)})(0, 0), features(0, 0));
}

TEST_P(KaldiFeatures, ThreeHoursAreRightToTheEnd) {
  const Vector<float> x = RepeatedForThreeHours(Noise(1600, 1000));
  const Fbank fbank({.frame = {.dither = 0}});
  Matrix<float> features;
  fbank.ComputeOnDevice({x, kInt16}, &features);
  ASSERT_EQ(features.NumRows(), 1079998);
  const Matrix<float> period = OnDevice(fbank, {x.Range(0, 1840), kInt16});
  int64 wrong = 0;
  for (int32 t = 0; t < features.NumRows(); ++t) {
    wrong +=
        std::equal(features.RowData(t), features.RowData(t) + 23, period.RowData(t % 10)) ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

TEST_P(KaldiFeatures, ThreadsShareAnExtractor) {
  const Vector<float> x = Noise(50000, 1000);
  const Mfcc mfcc;
  std::vector<double> found[4];
  {
    std::vector<std::jthread> threads;
    for (auto& own : found)
      threads.emplace_back([&] { own = Elements(OnDevice(mfcc, {x, kInt16})); });
  }
  EXPECT_THAT(found, testing::Each(Elements(OnDevice(mfcc, {x, kInt16}))));
}

TEST(KaldiOptions, BadOnesAreRefused) {
  EXPECT_ERROR(Fbank({.mel = {.num_mel_bins = INT32_MAX}, .use_energy = true}), "over the limit");
  EXPECT_ERROR(Fbank({.mel = {.high_freq = 9000}}), "does not lie within 0 to 8000 Hz");
  EXPECT_ERROR(Fbank({.mel = {.vtln_warp = 0.9F, .vtln_low = 10}}), "the warp's knees");
  EXPECT_ERROR(Fbank({.mel = {.vtln_warp = -1}}), "the warp -1");
  EXPECT_ERROR(Mfcc({.num_ceps = 24}), "cannot give 24");
  EXPECT_ERROR(Mfcc({.frame = {.frame_shift = 0}}), "a frame shift of 0 ms");
  EXPECT_ERROR(Mfcc({.frame = {.frame_length = 1e9}}), "must be from 2 to 65536");
  EXPECT_ERROR(Mfcc({.frame = {.window_type = "hann"}}), "'hann' is not povey");
  EXPECT_ERROR(Mfcc({.frame = {.frame_length = 25.07F, .round_to_power_of_two = false}}), "even");
}

}  // namespace
}  // namespace doppio::test
