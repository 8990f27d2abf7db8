#include <fmt/ranges.h>

#include "arrays.h"
#include "call.h"
#include "doppio/feat/cmvn.h"
#include "doppio/nnet/trainer.h"
#include "io/stream/input.h"
#include "keywords.h"
#include "nnet/model/editing.h"
#include "nnet/model/scores.h"
#include "nnet/train/option-table.h"
#include "nnet/train/training-inputs.h"

namespace doppio::python {

nb::dict FieldsOf(const Evaluation& evaluation) {
  nb::dict fields, predictions;
  for (const auto& [utterance, label] : evaluation.predictions) {
    predictions[ToText(utterance)] = ToText(label);
  }
  fields["frames"] = evaluation.frames;
  fields["predictions"] = predictions;
  if (const std::optional<Accuracy>& accuracy = evaluation.accuracy) {
    fields["objective"] = accuracy->objective;
    fields["frame_accuracy"] = accuracy->frame_accuracy;
    fields["utterances_correct"] = accuracy->utterances_correct;
  }
  if (const std::optional<ErrorRates>& errors = evaluation.errors) {
    const auto counts = [](const Edits& edits) {
      return nb::make_tuple(edits.length, edits.insertions, edits.deletions, edits.substitutions);
    };
    fields["wer"] = errors->words.Rate();
    fields["cer"] = errors->characters.Rate();
    fields["word_edits"] = counts(errors->words);
    fields["character_edits"] = counts(errors->characters);
  }
  return fields;
}

namespace {

namespace fs = std::filesystem;

template <class T>
void TakeOption(Keywords* keywords, const char* name, T* value) {
  keywords->Take(name, value);
}

template <detail::Choice T>
void TakeOption(Keywords* keywords, const char* name, T* value) {
  std::optional<std::string> word;
  keywords->Take(name, &word);
  if (!word) return;
  detail::Choose(*word, value);
  if (*value) return;
  throw nb::value_error(fmt::format("{} is '{}', but must be one of '{}'", name, *word,
                                    fmt::join(detail::WordsFor(*value), "', '"))
                            .c_str());
}

TrainingOptions TrainingOptionsFrom(TrainingOptions options, nb::dict given) {
  Keywords keywords(std::move(given));
  // The table has the files that give a net before the options of its shape.
  for (const detail::TrainingOption& option : detail::TrainingOptionTable()) {
    if (option.role == detail::TrainingOption::kShape && options.GivesNet()) continue;
    std::visit([&](auto member) { TakeOption(&keywords, option.name, &(options.*member)); },
               option.member);
  }
  keywords.Finish(options.GivesNet() ? ", for a net from nnet_config or init_model" : "");
  return options;
}

template <class T>
std::string PythonTypeOf(T TrainingOptions::* /*member*/) {
  if constexpr (detail::Choice<T>) {
    return fmt::format("Literal['{}'] | None", fmt::join(detail::WordsFor(T()), "', '"));
  }
  if (std::is_same_v<T, fs::path>) return "str | os.PathLike[str]";
  if (std::is_same_v<T, std::optional<float>>) return "float | None";
  if (std::is_same_v<T, std::optional<int32>>) return "int | None";
  return std::is_same_v<T, bool> ? "bool" : std::is_integral_v<T> ? "int" : "float";
}

/// The text of _training_options.py, from which type checkers learn the keywords of `train`.
std::string OptionTypes() {
  std::string text =
      "import os\nfrom typing import Literal, TypedDict\n\n"
      "class TrainingOptions(TypedDict, total=False):\n";
  for (const detail::TrainingOption& option : detail::TrainingOptionTable()) {
    text +=
        fmt::format("    {}: {}\n", option.name,
                    std::visit([](auto member) { return PythonTypeOf(member); }, option.member));
  }
  return text;
}

/// Python's models only score, so they need no dropout.
Classifier ForScoring(Classifier model) {
  detail::RemoveDropout(&model.nnet);
  return model;
}

Classifier TrainModel(const DataSource& train, const DataSource& valid, const fs::path& exp_dir,
                      bool kaldi_recipe, bool allow_pipes, nb::dict given,
                      const nb::callable& on_epoch) {
  std::optional<ObjectiveKind> objective;
  Keywords first(nb::cast<nb::dict>(given.attr("copy")()));
  TakeOption(&first, "objective", &objective);
  TrainingOptions options =
      TrainingOptionsFrom(detail::RecipeFor(train, objective, kaldi_recipe), std::move(given));
  options.train = train;
  options.valid = valid;
  options.pipes = PipesFor(allow_pipes);
  const auto report = [&](const EpochReport& epoch) {
    const nb::gil_scoped_acquire gil;
    on_epoch(epoch.epoch, epoch.learning_rate, epoch.objective, epoch.frames_per_second,
             epoch.valid ? nb::object(FieldsOf(*epoch.valid)) : nb::none());
  };
  return Run(kDefaultStream, [&] {
    return ForScoring(Trainer(options, exp_dir).Run({{}, report}));
  });
}

Classifier LoadModel(const fs::path& path) {
  const Call call(kDefaultStream);
  if (fs::is_directory(path)) return ForScoring(LoadClassifier(path));
  Classifier model{detail::ReadKaldiObject<AcousticModel>(path), {}};
  model.labels = detail::NumberedLabels(model.nnet.OutputDim());
  return ForScoring(std::move(model));
}

void Normalize(const Classifier& model, const Array& features, Stream stream) {
  const Call call(stream);
  const auto apply = [&](auto frames) {
    ApplyCmvn(model.cmvn_stats, {.norm_vars = true}, &frames);
  };
  IsOnGpu(features) ? apply(MatrixOf<float, true>(features))
                    : apply(MatrixOf<float, false>(features));
}

}  // namespace

void BindTraining(nb::module_& module) {
  module.def("training_option_types", OptionTypes);
  nb::class_<DataSource>(module, "DataSource")
      .def("__init__", [](DataSource* self, const fs::path& dir, const fs::path& feats,
                          const fs::path& targets) {
        new (self) DataSource{dir, feats, targets};
      });
  nb::class_<Classifier>(module, "Model")
      .def_static("train", TrainModel)
      .def_static("load", LoadModel)
      .def_ro("normalized_globally", &Classifier::normalized_globally)
      .def("normalize", Normalize)
      .def("evaluate",
           [](const Classifier& self, const DataSource& source, bool allow_pipes) {
             detail::CheckIsClassifier(self);
             return FieldsOf(Run(kDefaultStream,
                                 [&] { return Evaluate(self, source, PipesFor(allow_pipes)); }));
           })
      .def("fields", [](const Classifier& self) {
        nb::list labels;
        for (const std::string& label : self.labels) labels.append(ToText(label));
        nb::dict fields;
        fields["labels"] = labels;
        fields["priors"] = ToNumpy(self.priors);
        fields["sample_rate"] = self.sample_rate;
        fields["is_recognizer"] = self.IsRecognizer();
        fields["frame_subsampling_factor"] = self.frame_subsampling_factor;
        fields["input_dim"] = self.nnet.InputDim();
        fields["ivector_dim"] = self.nnet.IvectorDim();
        fields["left_context"] = self.nnet.LeftContext();
        fields["right_context"] = self.nnet.RightContext();
        fields["num_parameters"] = self.nnet.NumParameters();
        return fields;
      });
}

}  // namespace doppio::python
