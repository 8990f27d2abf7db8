#include "nnet/train/training-inputs.h"

#include <algorithm>

#include "base/check.h"
#include "doppio/base/log.h"
#include "io/stream/input.h"
#include "nnet/data/front-end.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/scores.h"

namespace doppio::detail {
namespace {

DataLists ListsWithTargets(const DataSource& source, Pipes pipes) {
  DataLists lists(source, pipes);
  if (lists.HasTargets()) return lists;
  if (source.dir.empty()) {
    Fail("{} has no targets: give a table of them, or a directory with utt2label", source.feats);
  }
  Fail("{}: no such file; it needs a line 'utterance label' for each utterance{}",
       (source.dir / "utt2label").string(),
       FindList(source.dir, "text") ? "" : ", unless a file text has their transcripts");
}

void ReadNet(const TrainingOptions& options, Classifier* model) {
  if (!options.nnet_config.empty()) model->nnet = Nnet::FromConfig(options.nnet_config);
  if (!options.init_model.empty()) {
    auto read = ReadKaldiObject<AcousticModel>(options.init_model);
    model->nnet = std::move(read.nnet);
    model->transitions = std::move(read.transitions);
  }
  if (!options.transition_model.empty()) {
    model->transitions = ReadKaldiObject<TransitionModel>(options.transition_model);
  }
}

Classifier GivenModel(const TrainingOptions& options, const DataLists& train) {
  Classifier model;
  ReadNet(options, &model);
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
  if (options.max_param_change && model.nnet.Format() == NnetFormat::kNnet2) {
    Fail("--max-param-change is for nnet3; each component of nnet2 has its own limit");
  }
  if (!options.GivesNet()) return model;
  WithLocation((options.init_model.empty() ? options.nnet_config : options.init_model).string(),
               [&] {
                 CheckIsClassifier(model);
                 ResetForTraining(&model.nnet);
                 if (NetParts::Learners(model.nnet).empty())
                   Fail("the net has no component that can be trained");
               });
  return model;
}

}  // namespace

ListedInputs::ListedInputs(const TrainingOptions& options)
    : train(ListsWithTargets(options.train, options.pipes)), model(GivenModel(options, train)) {
  if (!options.valid.IsEmpty()) valid = ListsWithTargets(options.valid, options.pipes);
}

void ListedInputs::SetCmvn(Cmvn cmvn) {
  model.normalized_globally = cmvn == Cmvn::kGlobal;
  model.normalized_by_speaker = cmvn == Cmvn::kSpeaker && train.audio.value().has_speakers;
}

TrainingInputs::TrainingInputs(ListedInputs listed, const ReadOptions& read)
    : model(std::move(listed.model)), train(listed.train, model, read) {
  model.sample_rate = train.sample_rate;
  model.cmvn_stats = train.cmvn_stats;
  model.feature_deviation = train.feature_deviation;
  if (model.labels.empty()) model.labels = NumberedLabels(std::ssize(train.class_weights));
  const int64 classes = std::ssize(model.labels);
  const int64 seen = std::ranges::count_if(train.class_weights, [](double w) { return w > 0; });
  if (seen == 0) Fail("{}: no frame has a target of any weight", listed.train.source.targets);
  if (classes < 2) Fail("there is only one class, but training needs two or more");
  if (std::ssize(train.utterances) < read.shards) {
    Fail("there are {} utterances, too few for {} ranks", train.utterances.size(), read.shards);
  }
  if (read.shard > 0) return;
  if (seen < classes) {
    Warn(fmt::format(
        "{} of the {} classes have no training frame{}", classes - seen, classes,
        listed.train.utt2label || train.class_weights[0] > 0 ? "" : kTransitionIdAdvice));
  }
  if (!listed.valid) return;
  CheckFeatureOrigin(model, *listed.valid);
  const int32 dim =
      valid.emplace(*listed.valid, model, ReadOptions{read.scratch_dir, read.skip_bad_utterances})
          .dim;
  if (dim != train.dim) {
    Fail("the validation data have {} features a frame, but the training data have {}", dim,
         train.dim);
  }
}

std::vector<std::string> NumberedLabels(int64 count) {
  std::vector<std::string> labels(count);
  for (int64 i = 0; i < count; ++i) labels[i] = std::to_string(i);
  return labels;
}

}  // namespace doppio::detail
