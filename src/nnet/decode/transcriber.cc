#include "nnet/decode/transcriber.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "nnet/components/checks.h"
#include "nnet/decode/aligner.h"
#include "nnet/decode/beam-search.h"
#include "nnet/decode/piecewise-decoder.h"

namespace doppio::detail {

Transcriber::Transcriber(const Classifier& model, RecognizerOptions options)
    : model_(model), options_(std::move(options)), scorer_(model) {
  CheckedInt("the beam", options_.beam, 1, 100000);
  if (!(options_.lm_weight >= 0 && options_.lm_weight <= 100)) {
    Fail("the language model's weight is {} but must be from 0 to 100", options_.lm_weight);
  }
  if (!(std::abs(options_.word_bonus) <= 100)) {
    Fail("the word bonus is {} but must be from -100 to 100", options_.word_bonus);
  }
  if (model.IsRecognizer()) {
    alphabet_.emplace(model.labels);
  } else if (options_.language_model) {
    Fail("the model gives one label for each utterance, and so takes no language model");
  }
}

std::vector<Emission> Transcriber::DecodeSentence(const MatrixBase<float>& outputs) const {
  if (!lexicon_) return BestPath(outputs);
  return BeamSearch(outputs, *lexicon_, {options_.beam, options_.lm_weight, options_.word_bonus});
}

// CTC marks a letter at one frame of its sound. So a word starts a little before its first mark and
// ends a little after its last, and neighbours share what lies between theirs.
Transcript Transcriber::TranscriptOf(const Speech& speech,
                                     const std::vector<Emission>& path) const {
  constexpr double kLead = 0.05, kTail = 0.07;
  Transcript transcript{speech.key, speech.stored.seconds, {}};
  std::vector<TimedWord>& words = transcript.words;
  for (bool is_within = false; const auto [token, frame] : path) {
    if (token != Alphabet::kSpace) {
      if (!is_within) words.push_back({"", frame * OutputSeconds(), 0});
      words.back().text += token == Aligner::kAnyLetter ? "" : model_.labels[token];
      words.back().end = (frame + 1) * OutputSeconds();
    }
    is_within = token != Alphabet::kSpace;
  }
  for (size_t i = 0; i < words.size(); ++i) {
    TimedWord& word = words[i];
    word.text = Normalized(word.text);
    word.start = std::max(word.start - kLead, i > 0 ? words[i - 1].end : 0);
    const double gap = i + 1 < words.size() ? words[i + 1].start - word.end : HUGE_VAL;
    word.end =
        std::min(word.end + kTail * std::min(gap / (kLead + kTail), 1.0), transcript.seconds);
  }
  return transcript;
}

std::vector<Transcript> Transcriber::Label(const FeatureStore& store,
                                           std::span<const Speech> speeches) {
  std::vector<Transcript> transcripts;
  for (const Speech& speech : speeches)
    transcripts.push_back({speech.key, speech.stored.seconds, {}});
  std::vector<Vector<double>> sums(speeches.size());
  scorer_.Score(store, speeches, [&](size_t i, const MatrixBase<float>& outputs, bool are_last) {
    sums[i].Resize(outputs.NumCols(), kCopyData);
    sums[i].AddRowSumMat(1, Matrix<double>(outputs));
    if (!are_last) return;
    int32 best = 0;
    std::exchange(sums[i], {}).Max(&best);
    transcripts[i].words = {{model_.labels[best], 0, transcripts[i].seconds}};
  });
  return transcripts;
}

std::vector<Transcript> Transcriber::Transcribe(const FeatureStore& store,
                                                std::span<const Speech> speeches) {
  if (!alphabet_) return Label(store, speeches);
  if (!lexicon_ && options_.beam > 1) {
    lexicon_.emplace(options_.language_model.value_or(model_.language_model.value()), *alphabet_);
  }
  std::vector<PiecewiseDecoder> decoders;
  decoders.reserve(speeches.size());
  for (const Speech& speech : speeches) {
    decoders.emplace_back(
        scorer_.Outputs(speech), 1 / OutputSeconds(),
        [this](const MatrixBase<float>& outputs) { return DecodeSentence(outputs); });
  }
  scorer_.Score(store, speeches,
                [&](size_t i, const MatrixBase<float>& outputs, bool /*are_last*/) {
                  decoders[i].Accept(outputs);
                });
  std::vector<Transcript> transcripts(speeches.size());
  for (size_t i = 0; i < speeches.size(); ++i) {
    transcripts[i] = TranscriptOf(speeches[i], decoders[i].Path());
  }
  return transcripts;
}

std::vector<int32> Transcriber::SpellLoosely(const Speech& speech) const {
  std::vector<int32> tokens;
  for (const std::string_view word : Split(speech.text)) {
    const size_t before = tokens.size();
    for (const std::string_view character : Characters(word)) {
      if (const auto token = alphabet_.value().Find(character)) tokens.push_back(*token);
    }
    if (tokens.size() == before) {
      Warn(fmt::format("{}: the model has no character of {}, so its times are a guess",
                       speech.location, Quote(word)));
      tokens.push_back(Aligner::kAnyLetter);
    }
    tokens.push_back(Alphabet::kSpace);
  }
  return tokens;
}

std::vector<std::optional<Transcript>> Transcriber::Align(const FeatureStore& store,
                                                          std::span<const Speech> speeches) {
  std::vector<std::optional<Aligner>> aligners(speeches.size());
  std::vector<std::optional<Transcript>> transcripts(speeches.size());
  for (size_t i = 0; i < speeches.size(); ++i) {
    const Speech& speech = speeches[i];
    try {
      aligners[i].emplace(SpellLoosely(speech), scorer_.Outputs(speech));
      transcripts[i] = TranscriptOf(speech, {});
    } catch (Error& error) {
      const std::string message = speech.key.empty()
                                      ? error.what()
                                      : fmt::format("{}: cannot align {}: {}", speech.location,
                                                    Quote(speech.key), error.what());
      if (!options_.on_failure || speech.key.empty()) Rethrow(error, "{}", message);
      options_.on_failure(message);
    }
  }
  scorer_.Score(store, speeches, [&](size_t i, const MatrixBase<float>& outputs, bool are_last) {
    std::optional<Aligner>& aligner = aligners[i];
    if (!aligner) return;
    aligner->Accept(outputs);
    if (!are_last) return;
    Transcript timed = TranscriptOf(speeches[i], aligner->Path());
    aligner.reset();
    for (size_t w = 0; const std::string_view word : Split(speeches[i].text)) {
      timed.words[w++].text = word;
    }
    transcripts[i] = std::move(timed);
  });
  return transcripts;
}

void AddToEvaluation(const Speech& speech, const Transcript& said, Evaluation* evaluation) {
  evaluation->frames += speech.stored.frames;
  const std::string text = said.Text();
  evaluation->predictions.push_back({speech.key, text});
  if (!evaluation->errors) return;
  ErrorRates& errors = *evaluation->errors;
  const Edits edits = WordEdits(speech.text, text);
  errors.words += edits;
  errors.characters += CharacterEdits(speech.text, text);
  if (edits.Errors() == 0) return;
  const auto order = [](const Edits& each) { return std::pair(-each.Errors(), each.length); };
  errors.worst.insert(std::ranges::upper_bound(errors.worst, order(edits), {},
                                               [&](const auto& each) { return order(each.words); }),
                      {speech.key, speech.text, text, edits});
  if (errors.worst.size() > ErrorRates::kMostWorst) errors.worst.pop_back();
}

}  // namespace doppio::detail
