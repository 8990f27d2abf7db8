#include "feat/feature-store.h"

#include <algorithm>
#include <cmath>
#include <list>
#include <map>

#include "base/checksum.h"
#include "doppio/runtime/threads.h"
#include "io/audio/audio-decoder.h"
#include "io/audio/resampler.h"
#include "runtime/interrupt.h"

namespace doppio::detail {
namespace {

/// Calls use(input, decoder), and names the recording in what that throws.
template <class Use>
void WithDecoder(const StreamName& name, Use use) {
  Input input(name);
  WithLocation(name.offset ? fmt::format("{}, offset {}", name.text, *name.offset) : input.Name(),
               [&] {
                 if (name.offset) input.Seek(*name.offset);
                 AudioDecoder decoder(&input, /*alone=*/!name.offset);
                 use(input, decoder);
               });
}

/// The frames of an interleaved block, as one channel or as the mean of all.
void MixDown(std::span<const float> block, int32 channels, std::optional<int32> channel,
             std::vector<double>* mono) {
  mono->assign(block.size() / channels, 0);
  const double share = channel ? 1 : 1.0 / channels;
  for (int32 c = channel.value_or(0); c <= channel.value_or(channels - 1); ++c) {
    for (size_t n = 0; n < mono->size(); ++n) (*mono)[n] += share * block[n * channels + c];
  }
}

}  // namespace

/// Takes one utterance's samples, block by block.
class FeatureStore::Writer {
 public:
  Writer(FeatureStore* store, int32 sample_rate, bool keeps)
      : store_(*store),
        sample_rate_(sample_rate),
        keeps_(keeps),
        resampler_(sample_rate, store->sample_rate_),
        stream_(store->fresh_) {}

  void Accept(std::span<const double> samples) {
    constexpr size_t kEnoughSamples = size_t{1} << 18;
    if (samples.empty()) return;
    samples_ += std::ssize(samples);
    resampler_.Convert(samples, &waiting_);
    if (waiting_.size() >= kEnoughSamples) Flush();
  }

  StoredUtterance Finish() {
    resampler_.Convert({}, &waiting_);
    Flush();
    made_.seconds = static_cast<double>(samples_) / sample_rate_;
    made_.level = weights_ > 0 ? static_cast<float>(weighted_peaks_ / weights_) : 0;
    made_.checksum = checksum_.value;
    return std::move(made_);
  }

 private:
  void Flush() {
    constexpr int32 kMostFrames = 1 << 28;
    const std::vector<float> samples(waiting_.begin(), waiting_.end());
    waiting_.clear();
    if (samples.empty()) return;
    checksum_.Add(samples);
    CuMatrix<float> on_device;
    stream_.Accept(SubVector<float>(samples.data(), static_cast<int32>(samples.size())),
                   &on_device);
    if (on_device.NumRows() == 0) return;
    Matrix<float> rows(on_device.NumRows(), store_.dim_, kUndefined, kStrideEqualNumCols);
    rows.CopyFromMat(on_device);
    if (!std::isfinite(rows.Sum()))
      Fail("the audio has samples that are not finite, or far too large");
    for (int32 t = 0; t < rows.NumRows(); ++t) {
      const double peak = *std::max_element(rows.RowData(t), rows.RowData(t) + store_.dim_);
      const double amplitude = std::exp(peak / 2);
      weights_ += amplitude;
      weighted_peaks_ += amplitude * peak;
    }
    made_.frames += rows.NumRows();
    if (made_.frames > kMostFrames) Fail("an utterance has over {} frames", kMostFrames);
    if (!keeps_) return;
    const std::scoped_lock lock(store_.appending_);
    made_.extents.push_back({store_.file_.Size(), rows.NumRows()});
    store_.file_.Append(std::span(rows.Data(), rows.View().shape.Size()));
  }

  FeatureStore& store_;
  int32 sample_rate_;
  bool keeps_;
  Resampler resampler_;
  FeatureStream stream_;
  std::vector<double> waiting_;
  int64 samples_ = 0;
  double weights_ = 0;
  double weighted_peaks_ = 0;
  Checksum checksum_;
  StoredUtterance made_;
};

std::vector<StoredUtterance> FeatureStore::AddRecording(const DataDir& dir,
                                                        std::span<const size_t> utterances,
                                                        const Listing& listing) {
  const auto at = [&](size_t i) -> const Utterance& { return dir.utterances[utterances[i]]; };
  std::vector<StoredUtterance> made(utterances.size());
  WithDecoder(dir.recordings[at(0).recording], [&](Input& input, AudioDecoder& decoder) {
    const int32 rate = decoder.SampleRate(), channels = decoder.Channels();
    std::multimap<int64, size_t> to_come;  // by their first samples
    for (size_t i = 0; i < utterances.size(); ++i) {
      WithLocation(at(i).location, [&] { at(i).segment.ChannelAmong(channels); });
      to_come.emplace(at(i).segment.FirstSample(rate), i);
    }
    std::list<std::pair<size_t, Writer>> open;
    std::vector<float> buffer;
    std::vector<double> mono;
    int64 done = 0;
    for (auto block = decoder.Read(&buffer); !block.empty(); block = decoder.Read(&buffer)) {
      CheckInterrupt();
      const int64 end = done + std::ssize(block) / channels;
      for (; !to_come.empty() && to_come.begin()->first < end; to_come.erase(to_come.begin())) {
        const size_t i = to_come.begin()->second;
        open.emplace_back(i, Writer(this, rate, !listing.keeps || listing.keeps(utterances[i])));
      }
      for (auto each = open.begin(); each != open.end();) {
        const Segment& segment = at(each->first).segment;
        const int64 first = std::max(segment.FirstSample(rate), done);
        const int64 count = std::min(segment.EndSample(rate), end) - first;
        MixDown(block.subspan((first - done) * channels, count * channels), channels,
                segment.channel, &mono);
        each->second.Accept(mono);
        const bool has_ended = segment.EndSample(rate) <= end;
        if (has_ended) made[each->first] = each->second.Finish();
        each = has_ended ? open.erase(each) : std::next(each);
      }
      done = end;
    }
    if (!decoder.Shortfall().empty()) Fail("{}", decoder.Shortfall());
    input.Finish();
    for (auto& [i, writer] : open) made[i] = writer.Finish();
    for (size_t i = 0; i < utterances.size(); ++i) {
      WithLocation(at(i).location, [&] { at(i).segment.CheckWithin(1.0 * done / rate); });
    }
  });
  return made;
}

std::vector<std::optional<StoredUtterance>> FeatureStore::Add(const DataDir& dir,
                                                              std::span<const size_t> utterances,
                                                              const Listing& listing) {
  std::map<int32, std::vector<size_t>> by_recording;  // indexes in `utterances`
  for (size_t i = 0; i < utterances.size(); ++i) {
    by_recording[dir.utterances[utterances[i]].recording].push_back(i);
  }
  const std::vector<std::pair<int32, std::vector<size_t>>> jobs(by_recording.begin(),
                                                                by_recording.end());
  std::vector<std::optional<StoredUtterance>> all(utterances.size());
  std::vector<std::string> faults(jobs.size());
  ShareOut(std::ssize(jobs), [&](int32 /*worker*/, int64 j) {
    const std::vector<size_t>& indexes = jobs[j].second;
    std::vector<size_t> own(indexes.size());
    std::ranges::transform(indexes, own.begin(), [&](size_t i) { return utterances[i]; });
    try {
      std::vector<StoredUtterance> made = AddRecording(dir, own, listing);
      for (size_t i = 0; i < made.size(); ++i) all[indexes[i]] = std::move(made[i]);
    } catch (const OutOfMemoryError&) {
      throw;
    } catch (const Error& error) {
      if (!listing.on_failure) throw;
      faults[j] = error.what();
    }
  });
  for (const std::string& fault : faults) {
    if (!fault.empty()) listing.on_failure(fault);
  }
  return all;
}

StoredUtterance FeatureStore::Add(const VectorBase<float>& samples, SampleScale scale,
                                  int32 sample_rate) {
  constexpr int64 kBlock = 1 << 16;
  Writer writer(this, sample_rate, /*keeps=*/true);
  std::vector<double> block;
  for (int64 first = 0; first < samples.Dim(); first += kBlock) {
    CheckInterrupt();
    block.assign(samples.Data() + first,
                 samples.Data() + std::min<int64>(first + kBlock, samples.Dim()));
    for (double& x : block) x /= scale == SampleScale::kInt16 ? 32768 : 1;
    writer.Accept(block);
  }
  return writer.Finish();
}

void FeatureStore::Read(const StoredUtterance& utterance, int32 first,
                        MatrixBase<float>* rows) const {
  const int32 count = rows->NumRows();
  // The stored frames from `low` to `high` go to the rows from `top` on.
  const int32 low = std::clamp(first, 0, utterance.frames - 1);
  const int32 high = std::clamp(first + count - 1, 0, utterance.frames - 1);
  const int32 top = std::clamp(low - first, 0, count - 1);
  for (int32 start = 0; const auto [offset, frames] : utterance.extents) {
    const int32 from = std::max(start, low), to = std::min(start + frames - 1, high);
    if (from <= to) {
      file_.Read(offset + (from - start) * (dim_ * int64{sizeof(float)}),
                 std::span(rows->RowData(top + from - low), int64{to - from + 1} * dim_));
    }
    start += frames;
  }
  for (int32 r = 0; r < count; ++r) {
    const int32 nearest = std::clamp(r, top, top + high - low);
    if (nearest != r) std::copy_n(rows->RowData(nearest), dim_, rows->RowData(r));
  }
}

int32 UsualSampleRate(const DataDir& dir) {
  constexpr size_t kEnough = 15;
  std::vector<int32> rates(std::min(kEnough, dir.recordings.size()));
  for (size_t i = 0; i < rates.size(); ++i) {
    WithDecoder(dir.recordings[i * dir.recordings.size() / rates.size()],
                [&](Input& /*input*/, AudioDecoder& decoder) { rates[i] = decoder.SampleRate(); });
  }
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

}  // namespace doppio::detail
