#include "doppio/nnet/recognizer.h"

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/text.h"
#include "doppio/runtime/threads.h"
#include "nnet/decode/audio-inputs.h"
#include "nnet/decode/transcriber.h"
#include "nnet/model/scores.h"

namespace doppio {
namespace {

using detail::DataDir;
using detail::Fail;
using detail::FeatureStore;
using detail::Speech;

const Classifier& CheckedForAudio(const Classifier* model) {
  detail::CheckIsClassifier(*model);
  if (model->sample_rate > 0) return *model;
  Fail("the model is trained on a table of features, so it cannot take audio");
}

/// Results that come in any order, and leave in that of a directory's utterances.
template <class Result>
std::vector<Result> InOrderOf(const DataDir& dir, std::string Result::*key,
                              std::vector<Result> results) {
  std::map<std::string_view, size_t> places;
  for (const detail::Utterance& each : dir.utterances) places.emplace(each.id, places.size());
  std::ranges::sort(results, {}, [&](const Result& each) { return places.at(each.*key); });
  return results;
}

}  // namespace

class Recognizer::State {
 public:
  State(const Classifier& model, const RecognizerOptions& options)
      : model_(CheckedForAudio(&model)), options_(options), transcriber_(model, options) {}

  std::vector<Transcript> Transcribe(const std::vector<std::filesystem::path>& inputs) {
    const DataDir dir = detail::ListAudioInputs(inputs, options_.pipes);
    CheckSpeakers(dir.has_speakers);
    std::vector<Transcript> all;
    ForEachGroup(dir, [&](const FeatureStore& store, std::span<const Speech> speeches) {
      std::ranges::move(transcriber_.Transcribe(store, speeches), std::back_inserter(all));
    });
    return InOrderOf(dir, &Transcript::key, std::move(all));
  }

  std::vector<Transcript> Align(const std::filesystem::path& data_dir) {
    CheckIsRecognizer();
    const DataDir dir = detail::ReadDataDir(data_dir, options_.pipes, DataDir::kTranscripts);
    std::vector<Transcript> all;
    ForEachGroup(dir, [&](const FeatureStore& store, std::span<const Speech> speeches) {
      for (std::optional<Transcript>& each : transcriber_.Align(store, speeches)) {
        if (each) all.push_back(std::move(*each));
      }
    });
    return InOrderOf(dir, &Transcript::key, std::move(all));
  }

  Evaluation Evaluate(const std::filesystem::path& data_dir) {
    if (!model_.IsRecognizer()) return doppio::Evaluate(model_, {data_dir}, options_.pipes);
    const bool has_text = detail::FindList(data_dir, "text").has_value();
    const DataDir dir = detail::ReadDataDir(data_dir, options_.pipes,
                                            has_text ? DataDir::kTranscripts : DataDir::kNone);
    Evaluation evaluation;
    if (has_text) evaluation.errors.emplace();
    ForEachGroup(dir, [&](const FeatureStore& store, std::span<const Speech> speeches) {
      const std::vector<Transcript> said = transcriber_.Transcribe(store, speeches);
      for (size_t i = 0; i < said.size(); ++i) AddToEvaluation(speeches[i], said[i], &evaluation);
    });
    evaluation.predictions =
        InOrderOf(dir, &Prediction::utterance, std::move(evaluation.predictions));
    return evaluation;
  }

  /// Returns use(transcriber, store, speech).
  template <class Use>
  auto WithSamples(const VectorBase<float>& samples, SampleScale scale, int32 rate, Use use) {
    CheckSpeakers(false);
    const std::unique_ptr<FeatureStore> store = NewStore();
    return use(transcriber_, *store,
               Speech{"", "", "", "the transcript", store->Add(samples, scale, rate)});
  }

  const Classifier& Model() const { return model_; }

  void CheckIsRecognizer() const {
    if (!model_.IsRecognizer()) Fail("the model gives labels; aligning needs one trained with CTC");
  }

 private:
  void CheckSpeakers(bool has_speakers) const {
    if (has_speakers || !model_.normalized_by_speaker) return;
    Fail(
        "the model's features are normalised by speaker, so it needs data directories with "
        "utt2spk; or train with --cmvn=global");
  }

  std::unique_ptr<FeatureStore> NewStore() const {
    return detail::NewStoreFor(model_, std::filesystem::temp_directory_path());
  }

  /// Only about an hour and a half is on disk at a time, unless speakers' statistics need all.
  template <class Use>
  void ForEachGroup(const DataDir& dir, Use use) const {
    constexpr int64 kEnoughFrames = 1 << 19;
    std::vector<std::vector<size_t>> by_recording(dir.recordings.size());
    for (size_t i = 0; i < dir.utterances.size(); ++i) {
      by_recording[dir.utterances[i].recording].push_back(i);
    }
    for (size_t next = 0; next < by_recording.size();) {
      const std::unique_ptr<FeatureStore> store = NewStore();
      std::vector<Speech> speeches;
      for (int64 frames = 0; next < by_recording.size() &&
                             (frames < kEnoughFrames || model_.normalized_by_speaker);) {
        std::vector<size_t> some;
        const size_t end = std::min(next + size_t{4} * NumThreads(), by_recording.size());
        for (; next < end; ++next) {
          some.insert(some.end(), by_recording[next].begin(), by_recording[next].end());
        }
        const size_t before = speeches.size();
        detail::AddSpeech(dir, some, {.on_failure = options_.on_failure}, store.get(), &speeches);
        for (size_t i = before; i < speeches.size(); ++i) frames += speeches[i].stored.frames;
      }
      use(*store, speeches);
    }
  }

  const Classifier& model_;
  RecognizerOptions options_;
  detail::Transcriber transcriber_;
};

Recognizer::Recognizer(const Classifier& model, const RecognizerOptions& options)
    : state_(std::make_unique<State>(model, options)) {}

Recognizer::~Recognizer() = default;

std::vector<Transcript> Recognizer::Transcribe(const std::vector<std::filesystem::path>& inputs) {
  return state_->Transcribe(inputs);
}

Transcript Recognizer::Transcribe(const VectorBase<float>& samples, SampleScale scale,
                                  int32 sample_rate) {
  return state_->WithSamples(
      samples, scale, sample_rate,
      [](detail::Transcriber& transcriber, const FeatureStore& store, const Speech& speech) {
        return transcriber.Transcribe(store, {&speech, 1})[0];
      });
}

std::vector<Transcript> Recognizer::Align(const std::filesystem::path& data_dir) {
  return state_->Align(data_dir);
}

Transcript Recognizer::Align(const VectorBase<float>& samples, SampleScale scale, int32 sample_rate,
                             std::string_view text) {
  state_->CheckIsRecognizer();
  return state_->WithSamples(
      samples, scale, sample_rate,
      [&](detail::Transcriber& transcriber, const FeatureStore& store, Speech speech) {
        speech.text = detail::NormalizedWords(detail::WithPlainSpaces(text));
        return transcriber.Align(store, {&speech, 1})[0].value();
      });
}

Evaluation Recognizer::Evaluate(const std::filesystem::path& data_dir) {
  return state_->Evaluate(data_dir);
}

Matrix<float> Recognizer::Features(const VectorBase<float>& samples, SampleScale scale,
                                   int32 sample_rate) {
  return state_->WithSamples(
      samples, scale, sample_rate,
      [&](detail::Transcriber& /*transcriber*/, const FeatureStore& store, const Speech& speech) {
        return detail::Normalizer(state_->Model(), store, {&speech, 1})
            .Read(speech, 0, speech.stored.frames);
      });
}

}  // namespace doppio
