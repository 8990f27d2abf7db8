/// Reading a corpus of audio and transcripts for CTC, and bringing its features to the device.
#pragma once

#include <future>

#include "kernels/training/augment.h"
#include "nnet/data/data-set.h"
#include "nnet/data/speech.h"

namespace doppio::detail {

struct SpeechSet {
  /// Keeps every utterance, for scoring.
  SpeechSet(const DataDir& dir, int32 rate, const std::filesystem::path& scratch_dir);
  /// For training at that subsampling factor: names and skips the utterances that it cannot use,
  /// and keeps one shard of the rest.
  SpeechSet(const DataDir& dir, int32 rate, const ReadOptions& read, int32 stride);

  /// Evenly spread utterances of the shard, with about that many frames in all.
  std::vector<Speech> Sample(int64 frames) const;

  std::unique_ptr<FeatureStore> store;
  std::vector<Speech> shard;

  // These describe all shards.
  DataSummary summary;
  std::vector<std::string> texts;
  std::vector<int64> shard_frames;
};

/// Holds some utterances' features on the device, while a thread reads the next from disk.
class SpeechBuffer {
 public:
  /// The set must outlive it.
  explicit SpeechBuffer(const SpeechSet& set) : set_(set), energies_(set.shard.size()) {}

  /// Replaces what it holds. Work that is already queued still sees the old features.
  void Load(const std::vector<int32>& utterances);
  void Prefetch(std::vector<int32> utterances);

  /// Of an utterance that it holds.
  const kernels::LogEnergies& operator[](int32 utterance) const { return energies_[utterance]; }

 private:
  Matrix<float> ReadRows(const std::vector<int32>& utterances) const;

  const SpeechSet& set_;
  std::vector<int32> held_;
  CuMatrix<float> rows_;
  std::vector<kernels::LogEnergies> energies_;
  std::vector<int32> coming_;
  std::future<Matrix<float>> coming_rows_;
};

}  // namespace doppio::detail
