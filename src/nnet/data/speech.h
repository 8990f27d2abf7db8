/// Utterances whose features are in a FeatureStore, and the features that a recogniser takes.
#pragma once

#include <memory>

#include "doppio/nnet/classifier.h"
#include "feat/feature-store.h"

namespace doppio::detail {

struct Speech {
  std::string key;
  std::string speaker;
  std::string text;
  std::string location;
  StoredUtterance stored;
};

inline constexpr double kFrameSeconds = 0.01;

// A recogniser takes log mel energies. Each utterance's are moved to one level, so that its volume
// does not matter, and then raised to a floor 74 dB lower, so that digital silence is no outlier.
inline constexpr float kSpeechLevel = 22;
inline constexpr float kEnergyFloor = 5;

/// 8,000 or 16,000, for recordings that have that rate.
inline int32 RecognizerRate(int32 sample_rate) { return sample_rate < 16000 ? 8000 : 16000; }
inline int32 RecognizerBands(int32 recognizer_rate) { return recognizer_rate / 200; }

/// What is added to its log energies. It is 35 dB at most, so that faint noise stays faint.
inline float GainOf(const StoredUtterance& utterance) {
  return std::min(kSpeechLevel - utterance.level, 8.0F);
}

/// A recogniser's features before CMVN, from those of the store.
void MoveToLevel(const StoredUtterance& utterance, MatrixBase<float>* features);

/// An empty store for a recogniser's filterbank, or for the MFCCs of a model of labels.
std::unique_ptr<FeatureStore> NewFilterbankStore(int32 rate, const std::filesystem::path& dir);
std::unique_ptr<FeatureStore> NewStoreFor(const Classifier& model,
                                          const std::filesystem::path& dir);

/// Adds those utterances of the directory, and appends the ones that could be read to `speeches`.
void AddSpeech(const DataDir& dir, std::span<const size_t> utterances,
               const FeatureStore::Listing& listing, FeatureStore* store,
               std::vector<Speech>* speeches);

}  // namespace doppio::detail
