#include "doppio/nnet/given-model.h"

#include "doppio/base/check.h"
#include "doppio/io/files.h"
#include "doppio/nnet/editing.h"

namespace doppio::detail {
namespace {

void ReadNet(const TrainingOptions& options, Classifier* model) {
  if (!options.nnet_config.empty()) model->nnet = Nnet::FromConfig(options.nnet_config);
  if (!options.init_model.empty()) {
    auto read = ReadKaldiObject<AcousticModel>(options.init_model);
    model->nnet = std::move(read.nnet);
    model->transitions = std::move(read.transitions);
    CopyStatistics(nullptr, &model->nnet);
  }
  if (!options.transition_model.empty()) {
    model->transitions = ReadKaldiObject<TransitionModel>(options.transition_model);
  }
}

}  // namespace

Classifier GivenModel(const TrainingOptions& options, const DataLists& train) {
  Classifier model;
  ReadNet(options, &model);
  model.normalized_by_speaker = train.audio && train.audio->has_speakers;
  const int32 pdfs = model.transitions ? model.transitions->NumPdfs() : 0;
  const int32 stated = options.num_classes > 0 ? options.num_classes : pdfs;
  model.labels = train.utt2label ? train.SortedLabels()
                                 : NumberedLabels(stated > 0 ? stated : model.nnet.OutputDim());
  const int64 classes = std::ssize(model.labels);
  if (stated > 0 && stated != classes) {
    Fail("{}: has {} labels, but there are to be {} classes",
         train.utt2label.value().Path().string(), classes, stated);
  }
  if (model.transitions && pdfs != classes) {
    Fail("the transition model has {} pdfs, but there are {} classes", pdfs, classes);
  }
  if (model.nnet.NumComponents() == 0) return model;
  WithPlace((options.init_model.empty() ? options.nnet_config : options.init_model).string(), [&] {
    CheckIsClassifier(model);
    if (model.nnet.Trainable().empty()) Fail("the net has no component that can be trained");
  });
  return model;
}

std::vector<std::string> NumberedLabels(int64 count) {
  std::vector<std::string> labels(count);
  for (int64 i = 0; i < count; ++i) labels[i] = std::to_string(i);
  return labels;
}

}  // namespace doppio::detail
