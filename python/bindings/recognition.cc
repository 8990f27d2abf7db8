#include <nanobind/stl/tuple.h>

#include "arrays.h"
#include "call.h"
#include "doppio/nnet/recognizer.h"
#include "keywords.h"

namespace doppio::python {
namespace {

nb::tuple FieldsOfTranscript(const Transcript& transcript) {
  nb::list words;
  for (const auto& [text, start, end] : transcript.words) {
    words.append(nb::make_tuple(ToText(text), start, end));
  }
  return nb::make_tuple(ToText(transcript.key), transcript.seconds, words);
}

nb::list FieldsOfTranscripts(const std::vector<Transcript>& transcripts) {
  nb::list all;
  for (const Transcript& each : transcripts) all.append(FieldsOfTranscript(each));
  return all;
}

SubVector<float> SamplesIn(const Array& samples) {
  return {DataOf<float>(samples), ShapeOf(samples).cols};
}

void MakeRecognizer(Recognizer* self, const Classifier& model, nb::dict given, bool allow_pipes) {
  RecognizerOptions options{.pipes = PipesFor(allow_pipes)};
  std::optional<std::filesystem::path> arpa;
  Keywords keywords(std::move(given));
  DOPPIO_TAKE(beam);
  DOPPIO_TAKE(lm_weight);
  DOPPIO_TAKE(word_bonus);
  keywords.Take("lm", &arpa);
  keywords.Finish();
  const Call call(kDefaultStream);
  if (arpa) options.language_model = LanguageModel::ReadArpa(*arpa);
  new (self) Recognizer(model, options);
}

nb::str FormatOne(const nb::bytes& key, double seconds,
                  const std::vector<std::tuple<std::string, double, double>>& words, int32 format) {
  Transcript transcript{{key.c_str(), key.size()}, seconds, {}};
  for (const auto& [text, start, end] : words) transcript.words.push_back({text, start, end});
  return ToText(FormatTranscripts({transcript}, static_cast<TranscriptFormat>(format)));
}

}  // namespace

void BindRecognition(nb::module_& module) {
  using Path = std::filesystem::path;
  constexpr SampleScale kUnit = SampleScale::kUnit;
  module.def("format_transcript", FormatOne);
  nb::class_<Recognizer>(module, "Recognizer")
      .def("__init__", MakeRecognizer, nb::keep_alive<1, 2>())
      .def("transcribe",
           [](Recognizer& self, const Array& samples, int32 rate) {
             return FieldsOfTranscript(Run(
                 kDefaultStream, [&] { return self.Transcribe(SamplesIn(samples), kUnit, rate); }));
           })
      .def("transcribe_all",
           [](Recognizer& self, const std::vector<Path>& inputs) {
             return FieldsOfTranscripts(
                 Run(kDefaultStream, [&] { return self.Transcribe(inputs); }));
           })
      .def("align",
           [](Recognizer& self, const Array& samples, int32 rate, const std::string& text) {
             return FieldsOfTranscript(Run(kDefaultStream, [&] {
               return self.Align(SamplesIn(samples), kUnit, rate, text);
             }));
           })
      .def("align_all",
           [](Recognizer& self, const Path& dir) {
             return FieldsOfTranscripts(Run(kDefaultStream, [&] { return self.Align(dir); }));
           })
      .def("evaluate",
           [](Recognizer& self, const Path& dir) {
             return FieldsOf(Run(kDefaultStream, [&] { return self.Evaluate(dir); }));
           })
      .def("features", [](Recognizer& self, const Array& samples, int32 rate) {
        return ToNumpy(
            Run(kDefaultStream, [&] { return self.Features(SamplesIn(samples), kUnit, rate); }));
      });
}

}  // namespace doppio::python
