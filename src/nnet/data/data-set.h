/// Reading and checking the features and targets of a DataSource.
#pragma once

#include <optional>

#include "doppio/nnet/classifier.h"
#include "doppio/nnet/data-source.h"
#include "io/text/data-dir.h"
#include "nnet/data/frames-on-disk.h"

namespace doppio::detail {

/// What can be learnt of a source quickly, before its frames are read.
struct DataLists {
  DataLists(DataSource from, Pipes allowed);

  bool HasTargets() const { return utt2label || !source.targets.empty(); }
  /// The labels of utt2label, sorted: numbers by value, and then words by their bytes. So the
  /// labels 0 to n are the outputs 0 to n.
  std::vector<std::string> SortedLabels() const;

  DataSource source;
  Pipes pipes;
  std::optional<DataDir> audio;
  std::optional<KeyedFile> utt2label;
};

/// For the end of a message about targets that never have the class 0.
inline constexpr const char* kTransitionIdAdvice =
    "; the targets start from 1, like Kaldi's transition ids, which ali-to-pdf turns into classes";

struct ReadOptions {
  std::filesystem::path scratch_dir;
  bool skip_bad_utterances = false;
  /// Each utterance goes to the shard that has the fewest frames so far. One shard is kept.
  int32 shard = 0;
  int32 shards = 1;
};

/// What tells one corpus from another.
struct DataSummary {
  int64 utterances = 0;
  int64 frames = 0;
  uint32 features_checksum = 0;
  uint32 targets_checksum = 0;
};

/// A source that has been read and checked. `on_disk` has the frames of one shard, and the other
/// members describe all shards.
struct DataSet {
  /// The data must fit what `model` has so far of labels, a net and a front end.
  DataSet(const DataLists& lists, const Classifier& model, const ReadOptions& options);

  DataSummary Summary() const {
    return {std::ssize(utterances), frames, features_checksum, targets_checksum};
  }

  FramesOnDisk on_disk;
  bool has_targets;
  int32 dim = 0;
  int32 sample_rate = 0;         ///< 0 for ready features
  Matrix<double> cmvn_stats;     ///< if audio is normalised globally
  double feature_deviation = 0;  ///< of ready features, as in Classifier
  bool is_centred = false;       ///< whether ready features have the mean 0
  int64 frames = 0;
  std::vector<std::string> utterances;
  std::vector<int32> utterance_classes;  ///< if the targets are those of utt2label
  std::vector<double> class_weights;     ///< up to the last class that occurs
  std::vector<int64> shard_frames;
  uint32 features_checksum = 0;
  uint32 targets_checksum = 0;
};

}  // namespace doppio::detail
