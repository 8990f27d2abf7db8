#include "doppio/feat/corpus.h"

#include <limits>
#include <map>

#include "doppio/base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/text.h"
#include "doppio/feat/cmvn.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/io/audio.h"
#include "doppio/io/input.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

/// Checks each recording's rate against the model's, or else the first recording's.
class CommonRate {
 public:
  explicit CommonRate(std::optional<int32> model_rate) : rate_(model_rate.value_or(0)) {}

  int32 Rate() const { return rate_; }

  void Check(const StreamName& recording, int32 rate) {
    if (rate_ == 0) rate_ = rate, owner_ = recording.text;
    if (rate == rate_) return;
    Fail("mixed sample rates: {} has {} Hz, but {} has {} Hz; resample to one rate", recording.text,
         rate, owner_, rate_);
  }

 private:
  int32 rate_;
  std::string owner_ = "the training data";
};

Audio Decode(const StreamName& recording) {
  Input input(recording);
  return WithPlace(input.Name(), [&] {
    Audio audio = ReadAudio(&input, /*alone=*/!recording.offset);
    input.Finish();
    return audio;
  });
}

/// The next few, from `first`: one for each thread, and more while they are short.
std::vector<Audio> DecodeSome(const DataDir& dir, size_t first) {
  constexpr int64 kEnoughSamples = int64{1} << 24;
  std::vector<Audio> some;
  for (int64 samples = 0;
       samples < kEnoughSamples && first + some.size() < dir.recordings.size();) {
    const size_t done = some.size();
    some.resize(std::min(done + NumThreads(), dir.recordings.size() - first));
    ParallelFor(std::ssize(some) - done,
                [&](int64 i) { some[done + i] = Decode(dir.recordings[first + done + i]); });
    for (size_t i = done; i < some.size(); ++i) samples += some[i].samples.View().shape.Size();
  }
  return some;
}

Signal SignalOf(const Utterance& utterance, const Audio& audio) {
  return WithPlace(utterance.place, [&] {
    const int32 channel = utterance.segment.ChannelAmong(audio.samples.NumRows());
    const SampleRange range = utterance.segment.Locate(audio.sample_rate, audio.samples.NumCols());
    return Signal(audio.samples.Row(channel).Range(range.first, range.count), SampleScale::kInt16);
  });
}

/// A matrix for each utterance, computed on the device. Each recording is decoded once.
std::vector<Matrix<float>> ComputeMfccs(const DataDir& dir, CommonRate* rate) {
  std::vector<std::vector<size_t>> by_recording(dir.recordings.size());
  for (size_t i = 0; i < dir.utterances.size(); ++i) {
    by_recording[dir.utterances[i].recording].push_back(i);
  }
  std::vector<Matrix<float>> features(dir.utterances.size());
  std::optional<Mfcc> mfcc;
  int64 with_unnamed_channel = 0;
  for (size_t recording = 0; recording < dir.recordings.size();) {
    const std::vector<Audio> some = DecodeSome(dir, recording);
    std::vector<size_t> owners;
    std::vector<Signal> signals;
    for (const Audio& audio : some) {
      rate->Check(dir.recordings[recording], audio.sample_rate);
      for (const size_t i : by_recording[recording++]) {
        if (audio.samples.NumRows() > 1 && !dir.utterances[i].segment.channel)
          ++with_unnamed_channel;
        owners.push_back(i);
        signals.push_back(SignalOf(dir.utterances[i], audio));
      }
    }
    MfccOptions options;
    options.frame = {.sample_frequency = static_cast<float>(rate->Rate()), .dither = 0};
    if (!mfcc) WithPlace(dir.recordings.front().text, [&] { mfcc.emplace(options); });
    std::vector<Matrix<float>> results;
    mfcc.value().ComputeOnDevice(signals, &results);
    for (size_t i = 0; i < owners.size(); ++i) features[owners[i]] = std::move(results[i]);
  }
  if (with_unnamed_channel > 0) {
    Warn(fmt::format("{}: {} utterances have several channels; using the first", dir.path.string(),
                     with_unnamed_channel));
  }
  return features;
}

}  // namespace

Corpus ComputeCorpus(const DataDir& dir, std::optional<int32> model_rate) {
  // The files' headers come first, so that a bad one is reported before the long work.
  CommonRate rate(model_rate);
  for (const StreamName& name : dir.recordings) {
    if (name.kind != StreamName::kFile || name.offset) continue;
    if (std::filesystem::is_regular_file(name.text)) rate.Check(name, ReadSampleRate(name.text));
  }
  std::vector<Matrix<float>> features = ComputeMfccs(dir, &rate);
  Corpus corpus{rate.Rate(), {}, {0}, {}};

  std::map<std::string, Matrix<double>> stats;
  int64 frames = 0;
  for (size_t i = 0; i < features.size(); ++i) {
    AccumulateCmvnStats(features[i], &stats[dir.utterances[i].speaker]);
    frames += features[i].NumRows();
  }
  if (frames == 0) Fail("{}: no utterance is as long as one frame (25 ms)", dir.path.string());
  if (frames > std::numeric_limits<int32>::max()) {
    Fail("{}: has {} frames; the limit is 2^31 - 1", dir.path.string(), frames);
  }

  corpus.features.Resize(static_cast<int32>(frames), MfccOptions().num_ceps, kUndefined);
  for (size_t i = 0; i < features.size(); ++i) {
    const Utterance& utterance = dir.utterances[i];
    Matrix<float> own = std::move(features[i]);
    if (own.NumRows() == 0) {
      Warn(fmt::format("{}: skipping {}, which is shorter than one frame (25 ms)", utterance.place,
                       Quote(utterance.id)));
      continue;
    }
    ApplyCmvn(stats[utterance.speaker], {.norm_vars = true}, &own);
    corpus.features.RowRange(corpus.starts.back(), own.NumRows()).CopyFromMat(own);
    corpus.starts.push_back(corpus.starts.back() + own.NumRows());
    corpus.utterances.push_back(utterance);
  }
  return corpus;
}

}  // namespace doppio::detail
