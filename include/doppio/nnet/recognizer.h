/// Turning speech into words with a trained model, and finding the times of known words.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "doppio/feat/extractor.h"
#include "doppio/nnet/evaluation.h"
#include "doppio/nnet/transcript.h"

namespace doppio {

struct DOPPIO_API RecognizerOptions {
  /// The most hypotheses that the search keeps. 1 gives the best path, with no language model.
  int32 beam = 32;
  float lm_weight = 0.45F;  ///< times the language model's natural logarithms
  float word_bonus = 1.5F;
  std::optional<LanguageModel> language_model{};  ///< by default the model's own
  Pipes pipes = Pipes::kNone;
  /// If given, it gets the message for each recording that cannot be read, or transcript that
  /// cannot be aligned, which is then left out. Otherwise the call throws.
  std::function<void(const std::string&)> on_failure{};
};

/// The net runs where the Cu classes live, and the search on the CPU's threads. Audio may have any
/// rate and length; its features pass through the folder for temporary files. A model of labels
/// gives one word, which is the label.
class DOPPIO_API Recognizer {
 public:
  /// The model must outlive it, and not change.
  explicit Recognizer(const Classifier& model, const RecognizerOptions& options = {});
  Recognizer(const Recognizer&) = delete;
  Recognizer& operator=(const Recognizer&) = delete;
  ~Recognizer();

  /// Each input is an audio file, a data directory, or a folder with audio files at any depth. A
  /// file's key is its name, or its path within the folder, without the extension.
  std::vector<Transcript> Transcribe(const std::vector<std::filesystem::path>& inputs);
  Transcript Transcribe(const VectorBase<float>& samples, SampleScale scale, int32 sample_rate);

  /// Gives each word of the directory's transcripts its times. Characters that the model lacks are
  /// taken to be silent.
  std::vector<Transcript> Align(const std::filesystem::path& data_dir);
  Transcript Align(const VectorBase<float>& samples, SampleScale scale, int32 sample_rate,
                   std::string_view text);

  /// Transcribes a data directory, and counts the errors if it has the file `text`.
  Evaluation Evaluate(const std::filesystem::path& data_dir);

  /// What the net takes for these samples, with a row for each frame.
  Matrix<float> Features(const VectorBase<float>& samples, SampleScale scale, int32 sample_rate);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace doppio
