#include "feat/corpus.h"

#include <map>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/feat/cmvn.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/io/audio.h"
#include "doppio/runtime/threads.h"
#include "io/stream/scratch-file.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

/// Checks each recording's rate against the model's, or else the first recording's.
class CommonRate {
 public:
  explicit CommonRate(int32 model_rate) : rate_(model_rate) {}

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
  const AnyObject audio = ObjectLoader(CodecOf<Audio>(), Pipes::kNone).LoadWhole(recording);
  return std::move(*static_cast<Audio*>(audio.get()));
}

/// The next batch of recordings, from `first` on: one for each thread, and more while they are
/// short.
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

SubVector<float> SamplesOf(const Utterance& utterance, const Audio& audio) {
  return WithLocation(utterance.location, [&] {
    const int32 channel = utterance.segment.ChannelAmong(audio.samples.NumRows());
    const SampleRange range = utterance.segment.Locate(audio.sample_rate, audio.samples.NumCols());
    return audio.samples.Row(channel).Range(range.first, range.count);
  });
}

/// A name that is equal for the utterances that share their statistics.
std::string GroupOf(const Utterance& utterance, CorpusOptions::Scope scope) {
  if (scope == CorpusOptions::kGlobal) return "";
  return scope == CorpusOptions::kSpeaker ? utterance.speaker : utterance.id;
}

/// Calls take(utterance, features), computed on the device. Each recording is decoded once.
void ComputeMfccs(const DataDir& dir, CorpusOptions::Scope scope, CommonRate* rate,
                  Checksum* checksum,
                  const std::function<void(size_t, const Matrix<float>&)>& take) {
  std::vector<std::vector<size_t>> by_recording(dir.recordings.size());
  for (size_t i = 0; i < dir.utterances.size(); ++i) {
    by_recording[dir.utterances[i].recording].push_back(i);
  }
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
        const SubVector<float> samples = SamplesOf(dir.utterances[i], audio);
        checksum->Add(std::span(samples.Data(), samples.Dim()))
            .Add(GroupOf(dir.utterances[i], scope));
        signals.emplace_back(samples, SampleScale::kInt16);
      }
    }
    MfccOptions options;
    options.frame = {.sample_frequency = static_cast<float>(rate->Rate()), .dither = 0};
    if (!mfcc) WithLocation(dir.recordings.front().text, [&] { mfcc.emplace(options); });
    std::vector<Matrix<float>> results;
    mfcc.value().ComputeOnDevice(signals, &results);
    for (size_t i = 0; i < owners.size(); ++i) take(owners[i], results[i]);
  }
  if (with_unnamed_channel > 0) {
    Warn(fmt::format("{}: {} utterances have several channels; using the first", dir.path.string(),
                     with_unnamed_channel));
  }
}

/// All the elements of a matrix of features, whose rows have no gaps.
std::span<float> ElementsOf(const Matrix<float>& features) {
  return {features.View().data, static_cast<size_t>(features.View().shape.Size())};
}

}  // namespace

CorpusAudio ComputeCorpus(const DataDir& dir, const CorpusOptions& options,
                          const std::filesystem::path& scratch_dir,
                          const std::function<void(const Utterance&, const Matrix<float>&)>& take) {
  // The files' headers come first, so that a bad one is reported before the long work.
  CommonRate rate(options.sample_rate);
  for (const StreamName& name : dir.recordings) {
    if (name.kind != StreamName::kFile || name.offset) continue;
    if (std::filesystem::is_regular_file(name.text)) rate.Check(name, ReadSampleRate(name.text));
  }
  Checksum checksum;
  ScratchFile scratch(scratch_dir);
  std::vector<std::pair<int64, int32>> extents(dir.utterances.size());  // offset, frames
  std::map<std::string, Matrix<double>> stats;
  ComputeMfccs(dir, options.scope, &rate, &checksum, [&](size_t i, const Matrix<float>& features) {
    AccumulateCmvnStats(features, &stats[GroupOf(dir.utterances[i], options.scope)]);
    extents[i] = {scratch.Size(), features.NumRows()};
    scratch.Append(ElementsOf(features));
  });
  if (scratch.Size() == 0) {
    Fail("{}: no utterance is as long as one frame (25 ms)", dir.path.string());
  }

  if (options.global_stats.NumRows() > 0) stats[""] = options.global_stats;
  for (size_t i = 0; i < extents.size(); ++i) {
    const Utterance& utterance = dir.utterances[i];
    const auto [offset, frames] = extents[i];
    if (frames == 0) {
      Warn(fmt::format("{}: skipping {}, which is shorter than one frame (25 ms)",
                       utterance.location, Quote(utterance.id)));
      continue;
    }
    Matrix<float> features(frames, MfccOptions().num_ceps, kUndefined, kStrideEqualNumCols);
    scratch.Read(offset, ElementsOf(features));
    ApplyCmvn(stats[GroupOf(utterance, options.scope)], {.norm_vars = true}, &features);
    take(utterance, features);
  }
  return {rate.Rate(), checksum.value, stats[""]};
}

}  // namespace doppio::detail
