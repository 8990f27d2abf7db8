#include "metrics/scores/score-group.h"

#include <algorithm>
#include <future>
#include <map>
#include <tuple>

#include "doppio/io/resample.h"
#include "doppio/runtime/threads.h"
#include "io/audio/rate-limits.h"
#include "metrics/scores/visqol-channels.h"
#include "runtime/gpu.h"

namespace doppio::detail {
namespace {

int32 DegradedRate(const AudioPair& pair) {
  return pair.degraded_rate == 0 ? pair.sample_rate : pair.degraded_rate;
}

/// A group's signals at one rate, in the executor's memory. A mono signal stands for each channel
/// of its partner. Pairs that are not finite fail, and are left out.
class GroupSignals {
 public:
  GroupSignals(const ScoreOptions& options, Workspace* space, const std::vector<PairToScore>& given,
               int32 rate) {
    const std::vector<Measured> measured =
        Measure(space->executor, space->Gather(AtRate(given, rate), &copies_));
    auto next = measured.begin();
    for (const PairToScore& each : given) {
      const AudioPair* pair = each.pair;
      PairScores* scores = each.scores;
      const int32 channels = std::max(pair->reference.count, pair->degraded.count);
      const auto take = [&](const char* name, int32 count) {
        std::vector<Measured> own(next, next + count);
        next += count;
        for (const Measured& channel : own) {
          if (!IsFinite(channel.moments)) FailPair(options, NotFinite(name), scores);
        }
        own.resize(channels, own[0]);
        return own;
      };
      MeasuredPair both{take("reference", pair->reference.count),
                        take("degraded signal", pair->degraded.count), scores};
      if (scores->error.empty()) pairs_.push_back(std::move(both));
    }
  }

  const std::vector<MeasuredPair>& Pairs() const { return pairs_; }

 private:
  /// Each channel of each reference and of its degraded signal. One that several pairs have, as
  /// the systems have their reference, is converted once.
  std::vector<VisqolSignal> AtRate(const std::vector<PairToScore>& given, int32 rate) {
    std::vector<VisqolSignal> signals;
    // By its samples, size and rate: where among the signals a channel stands.
    std::map<std::tuple<const double*, int32, int32>, std::vector<size_t>> places;
    const auto add = [&](const Channels& channels, int32 own_rate) {
      for (int64 c = 0; c < channels.count; ++c) {
        const double* data = channels.data + c * channels.stride;
        if (own_rate != rate) places[{data, channels.size, own_rate}].push_back(signals.size());
        signals.push_back(SignalAt(data, channels.size, channels.on_gpu));
      }
    };
    for (const auto& [pair, scores] : given) {
      add(pair->reference, pair->sample_rate);
      add(pair->degraded, DegradedRate(*pair));
    }
    const std::vector to_convert(places.begin(), places.end());
    // Only this thread may read from the GPU.
    for (const auto& [key, at] : to_convert) resampled_.push_back(SamplesOnHost(signals[at[0]]));
    ParallelFor(std::ssize(to_convert), [&](int64 k) {
      const auto& [key, at] = to_convert[k];
      resampled_[k] = Resample(resampled_[k], std::get<2>(key), rate);
      const SubVector<double> converted(resampled_[k].data(),
                                        LengthOf("Scorer", resampled_[k].size()));
      for (const size_t i : at) signals[i] = converted;
    });
    return signals;
  }

  std::vector<std::vector<double>> resampled_;
  Array<double> copies_;
  std::vector<MeasuredPair> pairs_;
};

}  // namespace

void FailPair(const ScoreOptions& options, const std::string& error, PairScores* scores) {
  *scores = {};
  scores->error = error;
  for (const Metric metric : options.metrics) (*scores)[metric].reason = error;
}

void CheckPairSizes(const AudioPair& pair, const Visqol* visqol) {
  const int32 highest_rate = visqol == nullptr ? kStoiRate : visqol->SampleRate();
  const auto check = [&](const char* name, const Channels& channels, int32 rate) {
    if (rate < Scorer::kMinRate || rate > Scorer::kMaxRate) {
      Fail("the {}'s sample rate is {} Hz, but must be from {} to {}", name, rate, Scorer::kMinRate,
           Scorer::kMaxRate);
    }
    if (channels.count == 0 || channels.size == 0) Fail("the {} has no samples", name);
    if (channels.count > Scorer::kMaxChannels) {
      Fail("the {} has {} channels, and the limit is {}", name, channels.count,
           Scorer::kMaxChannels);
    }
    const int64 most =
        int64{Scorer::kMaxSamples} * rate / std::max({rate, pair.sample_rate, highest_rate});
    if (channels.size > most) {
      Fail("the {} is too long: it has {} samples, and at its rate the limit is {}", name,
           channels.size, most);
    }
  };
  check("reference", pair.reference, pair.sample_rate);
  check("degraded signal", pair.degraded, DegradedRate(pair));
  CheckResampling(DegradedRate(pair), pair.sample_rate);
  const int32 first = pair.reference.count, second = pair.degraded.count;
  if (first != second && first > 1 && second > 1) {
    Fail("the reference has {} channels, and the degraded signal {}", first, second);
  }
}

void ScoreGroup(const ScoreOptions& options, const Visqol* visqol, ScoreWorkspace* space,
                const std::vector<PairToScore>& pairs) {
  const int32 rate = pairs[0].pair->sample_rate;
  const auto score_aligned = [&](const GroupSignals& signals) {
    ScoreAligned(options, space, rate, signals.Pairs());
  };
  if (visqol == nullptr) return score_aligned(GroupSignals(options, space, pairs, rate));
  const bool has_others = options.metrics.size() > 1, is_shared = visqol->SampleRate() == rate;
  if (has_others && !is_shared) score_aligned(GroupSignals(options, space, pairs, rate));
  const GroupSignals signals(options, space, pairs, visqol->SampleRate());
  // Speech mode leaves a GPU idle while its lattice is evaluated, so the others run beside it.
  const bool is_speech = visqol->Options().use_speech_mode;
  std::future<void> beside;
  if (has_others && is_shared && is_speech && space->executor.OnGpu()) {
    beside = std::async(std::launch::async, [&] {
      WorkAlone();
      gpu::OnOwnStream([&] { score_aligned(signals); });
    });
  } else if (has_others && is_shared) {
    score_aligned(signals);
  }
  const std::vector<ChannelsScore> results =
      ScoreChannels(*visqol, space->executor, signals.Pairs());
  if (beside.valid()) beside.get();
  for (size_t i = 0; const auto& [score, warnings] : results) {
    PairScores& scores = *signals.Pairs()[i++].scores;
    scores[Metric::kVisqol] = score;
    scores.visqol_mode = is_speech ? VisqolMode::kSpeech : VisqolMode::kAudio;
    scores.warnings.insert(scores.warnings.end(), warnings.begin(), warnings.end());
  }
}

}  // namespace doppio::detail
