// compute-fbank-feats and compute-mfcc-feats.

#include <cmath>
#include <map>

#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/feat/cmvn.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/io/resample.h"
#include "io/audio/audio-stream.h"
#include "io/table/foreign-features.h"
#include "io/text/segments.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

using detail::HtkMatrix;

struct AudioFlags {
  void Register(KaldiProgram* options) {
    options->Register("allow-downsample", &allow_downsample, "Resample a file with a higher rate");
    options->Register("allow-upsample", &allow_upsample, "Resample a file with a lower rate");
    options->Register("channel", &channel, "Counted from 0; -1 expects one, and takes the first");
    options->Register("min-duration", &min_duration, "Skip files shorter than so many seconds");
    options->Register("output-format", &output_format, "kaldi or htk");
    options->Register("srand", &srand, "With each utterance's key, the seed of its dither");
    options->Register("subtract-mean", &subtract_mean, "Subtract each column's mean at the end");
    options->Register("utt2spk", &utt2spk, "An rspecifier, if --vtln-map is keyed by speaker");
    options->Register("vtln-map", &vtln_map, "An rspecifier of warps, in place of --vtln-warp");
    options->RegisterOutput("write-utt2dur", &utt2dur, "A wspecifier for the durations in seconds");
    options->Register("debug-mel", &ignored_flag, "Has no effect");
    options->Register("max-feature-vectors", &ignored_count, "Has no effect");
  }

  void Check() const {
    if (output_format != "kaldi" && output_format != "htk") {
      detail::Fail("--output-format is kaldi or htk, not {}", detail::Quote(output_format));
    }
    if (channel < -1) detail::Fail("--channel cannot be {}", channel);
    if (!utt2spk.empty() && vtln_map.empty()) detail::Fail("--utt2spk needs --vtln-map");
  }

  bool allow_downsample = false;
  bool allow_upsample = false;
  int32 channel = -1;
  float min_duration = 0;
  std::string output_format = "kaldi";
  uint32 srand = 0;
  bool subtract_mean = false;
  std::string utt2spk;
  std::string vtln_map;
  std::string utt2dur;
  bool ignored_flag = false;
  int32 ignored_count = -1;
};

/// In float, as Kaldi has it.
float DurationOf(const Audio& audio) {
  return static_cast<float>(audio.samples.NumCols()) / static_cast<float>(audio.sample_rate);
}

/// The channel to analyse, at `rate`, which may be put in `resampled`. Throws why the file is
/// unfit.
SubVector<float> PrepareSamples(const AudioFlags& flags, const std::string& key, const Audio& audio,
                                float rate, Vector<float>* resampled) {
  if (DurationOf(audio) < flags.min_duration) {
    detail::Fail("it lasts {} s, less than --min-duration", DurationOf(audio));
  }
  const int32 channels = audio.samples.NumRows();
  if (flags.channel < 0 && channels > 1) {
    detail::Warn(fmt::format("{} has {} channels; using the first", detail::Quote(key), channels));
  }
  const detail::Segment all{.channel = std::max(flags.channel, 0)};
  const SubVector<float> samples = audio.samples.Row(all.ChannelAmong(channels));
  const auto own_rate = static_cast<float>(audio.sample_rate);
  if (own_rate == rate) return samples;
  if (!(own_rate > rate ? flags.allow_downsample : flags.allow_upsample)) {
    detail::Fail("it has {} Hz, but --sample-frequency is {}; --allow-{}sample would convert it",
                 audio.sample_rate, rate, own_rate > rate ? "down" : "up");
  }
  *resampled =
      ResampleAsKaldi(samples, audio.sample_rate, static_cast<int32>(std::min(rate, 0x1p30F)));
  return resampled->Range(0, resampled->Dim());
}

/// An extractor for each warp in use.
template <class Extractor, class Options>
class WarpedExtractors {
 public:
  explicit WarpedExtractors(const Options& options) : options_(options) {}

  const Extractor& For(float warp) {
    if (std::isnan(warp)) detail::Fail("the warp is not a number");
    if (by_warp_.size() > 64) by_warp_.clear();
    options_.mel.vtln_warp = warp;
    return by_warp_.try_emplace(warp, options_).first->second;
  }

 private:
  Options options_;
  std::map<float, Extractor> by_warp_;
};

template <class Extractor, class Options>
int ComputeFeats(KaldiProgram& program, uint16 htk_kind) {
  Options options;
  AudioFlags flags;
  options.Register(&program);
  flags.Register(&program);
  program.Start();
  flags.Check();
  WarpedExtractors<Extractor, Options> extractors(options);
  extractors.For(options.mel.vtln_warp);  // So that bad options stop the program.
  program.SelectDevice();
  htk_kind |= options.use_energy ? HtkMatrix::kWithEnergy : HtkMatrix::kWithC0;

  std::optional<SpeakerTable<float>> warps;
  if (!flags.vtln_map.empty()) warps.emplace(program, flags.vtln_map, flags.utt2spk);
  auto in = program.Reader<detail::KaldiAudio>(1);
  std::optional<TableWriter<Matrix<float>>> out;
  std::optional<TableWriter<HtkMatrix>> htk_out;
  if (flags.output_format == "htk") {
    htk_out = program.Writer<HtkMatrix>(2);
  } else {
    out = program.Writer<Matrix<float>>(2);
  }
  auto durations = program.IfNamed<TableWriter<double>>(flags.utt2dur);
  for (; !in.Done(); in.Next()) {
    const std::string& key = in.Key();
    const float* warp = warps ? warps->Find(key) : &options.mel.vtln_warp;
    const Extractor* extractor = nullptr;
    Vector<float> resampled;
    std::optional<Signal> signal;
    try {
      if (warp == nullptr) detail::Fail("it has no warp in --vtln-map");
      extractor = &extractors.For(*warp);
      signal.emplace(
          PrepareSamples(flags, key, in.Value(), options.frame.sample_frequency, &resampled),
          SampleScale::kInt16, DitherSeed(key, flags.srand));
    } catch (const OutOfMemoryError&) {
      throw;
    } catch (const Error& error) {
      program.Skip(key, error.what());
      continue;
    }
    Matrix<float> features;
    extractor->ComputeOnDevice(signal.value(), &features);
    if (flags.subtract_mean) {
      Matrix<double> stats;
      AccumulateCmvnStats(features, &stats);
      ApplyCmvn(stats, {}, &features);
    }
    if (out) out->Write(key, features);
    if (htk_out) htk_out->Write(key, {std::move(features), htk_kind});
    if (durations) durations->Write(key, DurationOf(in.Value()));
    program.CountDone();
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out, &htk_out, &durations);
}

}  // namespace

int ComputeFbankFeats(KaldiProgram& program) {
  return ComputeFeats<Fbank, FbankOptions>(program, HtkMatrix::kFbank);
}

int ComputeMfccFeats(KaldiProgram& program) {
  return ComputeFeats<Mfcc, MfccOptions>(program, HtkMatrix::kMfcc);
}

}  // namespace doppio::tools
