#include "nnet/ctc/speech-set.h"

#include <algorithm>
#include <numeric>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/runtime/threads.h"
#include "matrix/dense/ctc-targets.h"
#include "nnet/decode/alphabet.h"

namespace doppio::detail {
namespace {

std::vector<Speech> ReadAllSpeech(const DataDir& dir, const FeatureStore::Listing& listing,
                                  FeatureStore* store) {
  std::vector<size_t> all(dir.utterances.size());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Speech> speeches;
  AddSpeech(dir, all, listing, store, &speeches);
  return speeches;
}

void AddToSummary(const Speech& speech, DataSummary* summary) {
  ++summary->utterances;
  summary->frames += speech.stored.frames;
  summary->features_checksum = Checksum{summary->features_checksum}
                                   .Add(speech.key)
                                   .Add(std::span(&speech.stored.checksum, 1))
                                   .value;
  summary->targets_checksum = Checksum{summary->targets_checksum}.Add(speech.text + "\n").value;
}

/// Why it cannot be trained on; empty if it can.
std::string FaultForCtc(const Speech& speech, const Alphabet& alphabet, int32 stride) {
  constexpr double kMostSeconds = 300;  // A trellis grows as the square of the length.
  if (speech.stored.frames == 0) return "it is shorter than one frame (25 ms)";
  if (speech.stored.seconds > kMostSeconds) {
    return fmt::format("it lasts {:.0f} s, and the limit is {}; cut it with a file segments",
                       speech.stored.seconds, kMostSeconds);
  }
  const int64 needed = LeastCtcFrames(alphabet.SpellText(speech.text));
  if (needed <= CeilDiv(speech.stored.frames, stride)) return "";
  return fmt::format(
      "its transcript is too long for its audio, which lasts {:.2f} s and would need {:.2f}",
      speech.stored.seconds, static_cast<double>(needed * stride) * kFrameSeconds);
}

}  // namespace

SpeechSet::SpeechSet(const DataDir& dir, int32 rate, const std::filesystem::path& scratch_dir)
    : store(NewFilterbankStore(rate, scratch_dir)), shard(ReadAllSpeech(dir, {}, store.get())) {
  for (const Speech& speech : shard) AddToSummary(speech, &summary);
}

SpeechSet::SpeechSet(const DataDir& dir, int32 rate, const ReadOptions& read, int32 stride)
    : store(NewFilterbankStore(rate, read.scratch_dir)), shard_frames(read.shards) {
  std::vector<std::string> listed;
  listed.reserve(dir.utterances.size());
  for (const Utterance& utterance : dir.utterances) listed.push_back(utterance.text);
  if (std::ranges::all_of(listed, &std::string::empty)) {
    Fail("{}: no transcript has a word", dir.path.string());
  }
  const Alphabet alphabet(Alphabet::Extended({}, listed));
  const auto keeps = [&](size_t i) { return static_cast<int32>(i % read.shards) == read.shard; };
  std::vector<Speech> all = ReadAllSpeech(dir, {keeps}, store.get());
  for (size_t i = 0; i < all.size(); ++i) {
    Speech& speech = all[i];
    if (const std::string fault = FaultForCtc(speech, alphabet, stride); !fault.empty()) {
      if (read.shard == 0) {
        Warn(fmt::format("{}: skipping {}: {}", speech.location, Quote(speech.key), fault));
      }
      continue;
    }
    AddToSummary(speech, &summary);
    texts.push_back(speech.text);
    shard_frames[i % read.shards] += speech.stored.frames;
    if (keeps(i)) shard.push_back(std::move(speech));
  }
  if (std::ranges::all_of(texts, &std::string::empty)) {
    Fail("{}: every utterance that has words was skipped", dir.path.string());
  }
  if (std::ranges::min(shard_frames) == 0) {
    Fail("there are {} utterances, too few for {} ranks", texts.size(), read.shards);
  }
  if (texts.size() == all.size() || read.shard > 0) return;
  Warn(fmt::format("{}: skipped {} of {} utterances", dir.path.string(), all.size() - texts.size(),
                   all.size()));
}

std::vector<Speech> SpeechSet::Sample(int64 frames) const {
  int64 total = 0;
  for (const Speech& speech : shard) total += speech.stored.frames;
  std::vector<Speech> sample;
  for (size_t i = 0; i < shard.size(); i += CeilDiv(total, frames)) sample.push_back(shard[i]);
  return sample;
}

Matrix<float> SpeechBuffer::ReadRows(const std::vector<int32>& utterances) const {
  std::vector<int32> starts = {0};
  for (const int32 i : utterances) starts.push_back(starts.back() + set_.shard[i].stored.frames);
  Matrix<float> rows(starts.back(), set_.store->Dim(), kUndefined, kStrideEqualNumCols);
  ParallelFor(std::ssize(utterances), [&](int64 i) {
    SubMatrix<float> own = rows.RowRange(starts[i], starts[i + 1] - starts[i]);
    set_.store->Read(set_.shard[utterances[i]].stored, 0, &own);
  });
  return rows;
}

void SpeechBuffer::Load(const std::vector<int32>& utterances) {
  if (utterances == held_) return;
  held_.clear();
  rows_.Resize(0, 0);
  const bool is_coming = coming_rows_.valid() && utterances == coming_;
  const Matrix<float> rows = is_coming ? coming_rows_.get() : ReadRows(utterances);
  rows_.Resize(rows.NumRows(), rows.NumCols(), kUndefined, kStrideEqualNumCols);
  rows_.CopyFromMat(rows);
  held_ = utterances;
  for (int32 row = 0; const int32 i : utterances) {
    const StoredUtterance& stored = set_.shard[i].stored;
    energies_[i] = {rows_.RowData(row), stored.frames, GainOf(stored)};
    row += stored.frames;
  }
}

void SpeechBuffer::Prefetch(std::vector<int32> utterances) {
  if (utterances == held_ || (coming_rows_.valid() && utterances == coming_)) return;
  coming_rows_ = {};  // It waits for the thread.
  coming_ = std::move(utterances);
  coming_rows_ = std::async(std::launch::async, [this] {
    WorkAlone();
    return ReadRows(coming_);
  });
}

}  // namespace doppio::detail
