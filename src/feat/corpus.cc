#include "doppio/feat/corpus.h"

#include <atomic>
#include <limits>
#include <map>

#include "doppio/base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/text.h"
#include "doppio/feat/cmvn.h"
#include "doppio/feat/mfcc.h"
#include "doppio/io/audio.h"
#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

/// Reads only the headers, so that a bad file is reported before the long work.
int32 CommonSampleRate(const DataDir& dir, std::optional<int32> model_rate) {
  const int32 wanted = model_rate ? *model_rate : ReadSampleRate(dir.recordings.front());
  for (const std::filesystem::path& path : dir.recordings) {
    const int32 rate = ReadSampleRate(path);
    if (rate == wanted) continue;
    Fail("mixed sample rates: {} has {} Hz, but {} has {} Hz; resample to one rate", path.string(),
         rate, model_rate ? "the training data" : dir.recordings.front().string(), wanted);
  }
  return wanted;
}

SubVector<float> SamplesOf(const Utterance& utterance, const Audio& audio) {
  const int32 channel = utterance.channel.value_or(0);
  if (channel >= audio.samples.NumRows()) {
    Fail("{}: there is no channel {}; the recording has {}, counted from 0", utterance.place,
         channel, audio.samples.NumRows());
  }
  const auto [first, count] = LocateSamples(utterance, audio.sample_rate, audio.samples.NumCols());
  return audio.samples.Row(channel).Range(first, count);
}

/// A matrix for each utterance. Each recording is decoded once.
std::vector<Matrix<float>> ComputeMfccs(const DataDir& dir, int32 sample_rate) {
  MfccOptions options;
  options.frame.sample_frequency = static_cast<float>(sample_rate);
  const Mfcc mfcc = WithPlace(dir.recordings.front().string(), [&] { return Mfcc(options); });
  std::vector<std::vector<size_t>> by_recording(dir.recordings.size());
  for (size_t i = 0; i < dir.utterances.size(); ++i) {
    by_recording[dir.utterances[i].recording].push_back(i);
  }
  std::vector<Matrix<float>> features(dir.utterances.size());
  std::atomic<int64> with_unnamed_channel{0};
  ParallelFor(std::ssize(dir.recordings), [&](int64 recording) {
    const Audio audio = ReadAudio(dir.recordings[recording]);
    for (const size_t i : by_recording[recording]) {
      if (audio.samples.NumRows() > 1 && !dir.utterances[i].channel) ++with_unnamed_channel;
      features[i] = mfcc.Compute(SamplesOf(dir.utterances[i], audio));
    }
  });
  if (with_unnamed_channel > 0) {
    Warn(fmt::format("{}: {} utterances have several channels; using the first", dir.path.string(),
                     with_unnamed_channel.load()));
  }
  return features;
}

}  // namespace

Corpus ComputeCorpus(const DataDir& dir, std::optional<int32> model_rate) {
  Corpus corpus{CommonSampleRate(dir, model_rate), {}, {0}, {}};
  std::vector<Matrix<float>> features = ComputeMfccs(dir, corpus.sample_rate);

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
    ApplyCmvn(stats[utterance.speaker], /*norm_vars=*/true, &own);
    corpus.features.RowRange(corpus.starts.back(), own.NumRows()).CopyFromMat(own);
    corpus.starts.push_back(corpus.starts.back() + own.NumRows());
    corpus.utterances.push_back(utterance);
  }
  return corpus;
}

}  // namespace doppio::detail
