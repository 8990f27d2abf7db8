#include "arrays.h"
#include "call.h"
#include "doppio/feat/cmvn.h"
#include "doppio/nnet/trainer.h"
#include "io/stream/input.h"
#include "keywords.h"
#include "nnet/model/editing.h"
#include "nnet/model/scores.h"
#include "nnet/train/training-inputs.h"

namespace doppio::python {
namespace {

namespace fs = std::filesystem;

/// The fields of Python's Evaluation, in their order.
nb::tuple FieldsOf(const Evaluation& evaluation) {
  nb::dict predictions;
  for (const auto& [utterance, label] : evaluation.predictions) {
    predictions[ToText(utterance)] = ToText(label);
  }
  const std::optional<Accuracy>& accuracy = evaluation.accuracy;
  if (!accuracy) return nb::make_tuple(evaluation.frames, predictions);
  return nb::make_tuple(evaluation.frames, predictions, accuracy->objective,
                        accuracy->frame_accuracy, accuracy->utterances_correct);
}

TrainingOptions TrainingOptionsFrom(TrainingOptions options, nb::dict given) {
  Keywords keywords(std::move(given));
  DOPPIO_TAKE(num_classes);
  DOPPIO_TAKE(skip_bad_utterances);
  DOPPIO_TAKE(nnet_config);
  DOPPIO_TAKE(init_model);
  if (!options.GivesNet()) {
    DOPPIO_TAKE(splice_width);
    DOPPIO_TAKE(hidden_layers);
    DOPPIO_TAKE(pnorm_input_dim);
    DOPPIO_TAKE(pnorm_output_dim);
    DOPPIO_TAKE(lda);
    DOPPIO_TAKE(prior_scale_power);
    DOPPIO_TAKE(add_layers_period);
  }
  DOPPIO_TAKE(epochs);
  DOPPIO_TAKE(extra_epochs);
  DOPPIO_TAKE(minibatch_size);
  DOPPIO_TAKE(initial_learning_rate);
  DOPPIO_TAKE(final_learning_rate);
  DOPPIO_TAKE(frames_per_iteration);
  DOPPIO_TAKE(shuffle_buffer);
  DOPPIO_TAKE(tf32);
  DOPPIO_TAKE(srand);
  DOPPIO_TAKE(average_last);
  DOPPIO_TAKE(rescale_layers);
  DOPPIO_TAKE(transition_model);
  DOPPIO_TAKE(checkpoint_seconds);
  DOPPIO_TAKE(scratch_dir);
  DOPPIO_TAKE(restart);
  keywords.Finish(options.GivesNet() ? ", for a net from nnet_config or init_model" : "");
  return options;
}

/// Python's models only score, so they need no dropout.
Classifier ForScoring(Classifier model) {
  detail::RemoveDropout(&model.nnet);
  return model;
}

Classifier TrainModel(const DataSource& train, const DataSource& valid, const fs::path& exp_dir,
                      bool kaldi_recipe, bool allow_pipes, std::optional<Cmvn> cmvn, nb::dict given,
                      const nb::callable& on_epoch) {
  TrainingOptions options = TrainingOptionsFrom(
      kaldi_recipe ? TrainingOptions::KaldiRecipe() : TrainingOptions(), std::move(given));
  options.train = train;
  options.valid = valid;
  options.cmvn = cmvn;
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

void ComputeOutputs(const Classifier& model, const Array& features, const Array& out,
                    uintptr_t stream) {
  const Call call(stream);
  const CuMatrix<float> outputs =
      IsOnDevice(features) ? model.nnet.Compute(MatrixOf<float, true>(features))
                           : model.nnet.Compute(CuMatrix<float>(MatrixOf<float, false>(features)));
  IsOnGpu(out) ? MatrixOf<float, true>(out).CopyFromMat(outputs)
               : MatrixOf<float, false>(out).CopyFromMat(outputs);
}

}  // namespace

void BindTraining(nb::module_& module) {
  nb::enum_<Cmvn>(module, "Cmvn").value("GLOBAL", Cmvn::kGlobal).value("SPEAKER", Cmvn::kSpeaker);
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
      .def("compute", ComputeOutputs)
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
        fields["input_dim"] = self.nnet.InputDim();
        fields["left_context"] = self.nnet.LeftContext();
        fields["right_context"] = self.nnet.RightContext();
        fields["num_parameters"] = self.nnet.NumParameters();
        return fields;
      });
}

}  // namespace doppio::python
