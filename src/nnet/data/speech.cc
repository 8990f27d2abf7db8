#include "nnet/data/speech.h"

namespace doppio::detail {
namespace {

FrameOptions FramesAt(int32 rate) {
  return {.sample_frequency = static_cast<float>(rate), .dither = 0};
}

}  // namespace

void MoveToLevel(const StoredUtterance& utterance, MatrixBase<float>* features) {
  features->Add(GainOf(utterance));
  features->ApplyFloor(kEnergyFloor);
}

std::unique_ptr<FeatureStore> NewFilterbankStore(int32 rate, const std::filesystem::path& dir) {
  const Fbank fbank({.frame = FramesAt(rate), .mel = {.num_mel_bins = RecognizerBands(rate)}});
  return std::make_unique<FeatureStore>(fbank, rate, dir);
}

std::unique_ptr<FeatureStore> NewStoreFor(const Classifier& model,
                                          const std::filesystem::path& dir) {
  if (model.IsRecognizer()) return NewFilterbankStore(model.sample_rate, dir);
  return std::make_unique<FeatureStore>(Mfcc({.frame = FramesAt(model.sample_rate), .mel = {}}),
                                        model.sample_rate, dir);
}

void AddSpeech(const DataDir& dir, std::span<const size_t> utterances,
               const FeatureStore::Listing& listing, FeatureStore* store,
               std::vector<Speech>* speeches) {
  for (size_t i = 0;
       std::optional<StoredUtterance> & stored : store->Add(dir, utterances, listing)) {
    const Utterance& listed = dir.utterances[utterances[i++]];
    if (!stored) continue;
    speeches->push_back(
        {listed.id, listed.speaker, listed.text, listed.location, std::move(*stored)});
  }
}

}  // namespace doppio::detail
