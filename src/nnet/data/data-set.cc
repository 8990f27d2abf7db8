#include "nnet/data/data-set.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/feat/cmvn.h"
#include "doppio/io/table.h"
#include "feat/corpus.h"
#include "nnet/components/checks.h"
#include "nnet/data/front-end.h"
#include "nnet/data/target-source.h"

namespace doppio::detail {
namespace {

double MedianDeviation(const Matrix<double>& stats) {
  const int32 dim = stats.NumCols() - 1;
  std::vector<double> variances(dim);
  for (int32 c = 0; c < dim; ++c) {
    variances[c] = stats(1, c) / stats(0, dim) - std::pow(stats(0, c) / stats(0, dim), 2);
  }
  std::ranges::nth_element(variances, variances.begin() + dim / 2);
  return std::sqrt(std::max(variances[dim / 2], 0.0));
}

/// Whether each column's mean is small beside its root mean square.
bool IsCentred(const Matrix<double>& stats) {
  const int32 dim = stats.NumCols() - 1;
  for (int32 c = 0; c < dim; ++c) {
    if (std::pow(stats(0, c), 2) > 0.01 * stats(1, c) * stats(0, dim)) return false;
  }
  return true;
}

/// Checks utterances, and adds them to a data set.
class Collector {
 public:
  Collector(const DataLists& lists, const Classifier& model, const ReadOptions& options,
            DataSet* set)
      : lists_(lists), options_(options), set_(*set), classes_(std::ssize(model.labels)) {
    const DataSource& source = lists.source;
    features_name_ = source.feats.empty() ? source.dir.string() : source.feats;
    targets_name_ = lists.utt2label ? lists.utt2label->Path().string() : source.targets;
    if (lists.utt2label) {
      targets_ = TargetSource::FromLabels(*lists.utt2label, model.labels);
      if (lists.audio) {  // So that an unknown label is reported before the long work.
        for (const Utterance& utterance : lists.audio->utterances) targets_->Find(utterance.id, 0);
      }
    } else if (!source.targets.empty()) {
      targets_ = TargetSource::FromTable(source.targets, lists.pipes, options.scratch_dir);
    }
    net_dim_ = model.nnet.InputDim() + model.nnet.IvectorDim();
    has_ivectors_ = model.nnet.IvectorDim() > 0;
    if (classes_ == 0) classes_ = kMaxDim;
  }

  void Add(const std::string& key, const Matrix<float>& features) {
    const int32 frames = features.NumRows();
    if (!seen_.insert(key).second) {
      Fail("{}: has the utterance {} twice", features_name_, Quote(key));
    }
    if (frames == 0) return Skip(features_name_, key, "it has no frames");
    CheckWidth(key, features.NumCols());
    const std::optional<TargetList> targets =
        targets_ ? targets_->Find(key, frames) : TargetList{std::vector<int32>(frames), {}};
    if (!targets) return Skip(targets_name_, key, "it has no targets");
    has_class_0_ = has_class_0_ || std::ranges::count(targets->targets, 0, &Target::id) > 0;
    if (const std::string fault = FaultOf(features, *targets); !fault.empty()) {
      ++(options_.skip_bad_utterances ? skipped_ : bad_);
      const std::string message = fmt::format("the utterance {} {}", Quote(key), fault);
      if (first_fault_.empty()) first_fault_ = message;
      if (Speaks()) Warn(message);
      return;
    }
    Keep(key, features, *targets);
  }

  void Finish() {
    const char* advice = first_fault_.find(kOutOfRange) == std::string::npos || has_class_0_
                             ? ""
                             : kTransitionIdAdvice;
    if (bad_ > 0) {
      Fail("{} of {} utterances cannot be used; {}{}", bad_, seen_.size(),
           bad_ == 1 ? first_fault_ : "first, " + first_fault_, advice);
    }
    if (seen_.empty()) Fail("{}: has no utterances", features_name_);
    if (set_.frames == 0)
      Fail("{}: all {} utterances were skipped{}", features_name_, skipped_, advice);
    if (skipped_ > 0 && Speaks()) {
      Warn(fmt::format("{}: skipped {} of {} utterances{}", features_name_, skipped_, seen_.size(),
                       advice));
    }
    if (!lists_.audio) set_.feature_deviation = MedianDeviation(stats_);
    set_.is_centred = !lists_.audio && IsCentred(stats_);
    set_.features_checksum = features_sum_.value;
    set_.targets_checksum = targets_sum_.value;
  }

 private:
  static constexpr const char* kOutOfRange = "out of the range";

  /// Every rank finds the same faults, so one speaks for all.
  bool Speaks() const { return options_.shard == 0; }

  void Skip(const std::string& table, const std::string& key, const char* reason) {
    if (Speaks()) Warn(fmt::format("{}: skipping {}: {}", table, Quote(key), reason));
    ++skipped_;
  }

  void CheckWidth(const std::string& key, int32 dim) {
    if (set_.dim == 0) set_.dim = net_dim_ > 0 ? net_dim_ : dim;
    if (dim == set_.dim) return;
    Fail("{}: the utterance {} has {} features a frame, but {} {}{}", features_name_, Quote(key),
         dim, net_dim_ > 0 ? "the net takes" : "those before it have", set_.dim,
         has_ivectors_ ? ", with the i-vector appended to each" : "");
  }

  std::string FaultOf(const Matrix<float>& features, const TargetList& list) const {
    if (std::ssize(list.counts) != features.NumRows()) {
      return fmt::format("has {} frames in {} but {} in {}", features.NumRows(), features_name_,
                         list.counts.size(), targets_name_);
    }
    const Target* target = list.targets.data();
    for (int32 t = 0; t < features.NumRows(); ++t) {
      if (!std::all_of(features.RowData(t), features.RowData(t) + set_.dim,
                       [](float x) { return std::isfinite(x); })) {
        return fmt::format("has a feature that is not finite at frame {} in {}", t, features_name_);
      }
      for (const Target* end = target + list.counts[t]; target != end; ++target) {
        if (target->id < 0 || target->id >= classes_) {
          return fmt::format("has the class {} at frame {} in {}, {} 0 to {}", target->id, t,
                             targets_name_, kOutOfRange, classes_ - 1);
        }
        if (!std::isfinite(target->weight) || target->weight < 0) {
          return fmt::format("has the weight {} at frame {} in {}", target->weight, t,
                             targets_name_);
        }
      }
    }
    return "";
  }

  void Keep(const std::string& key, const Matrix<float>& features, const TargetList& list) {
    features_sum_.Add(key);
    for (int32 t = 0; !lists_.audio && t < features.NumRows(); ++t) {
      features_sum_.Add(std::span(features.RowData(t), set_.dim));
    }
    if (!lists_.audio) AccumulateCmvnStats(features, &stats_);
    targets_sum_.Add(list.counts).Add(list.targets);
    for (const auto [id, weight] : list.targets) {
      if (id >= std::ssize(set_.class_weights)) set_.class_weights.resize(id + 1);
      set_.class_weights[id] += weight;
    }
    const auto least = std::ranges::min_element(set_.shard_frames);
    *least += features.NumRows();
    if (least - set_.shard_frames.begin() == options_.shard) {
      set_.on_disk.Add(static_cast<int32>(set_.utterances.size()), features, list);
    }
    set_.frames += features.NumRows();
    set_.utterances.push_back(key);
    if (lists_.utt2label) set_.utterance_classes.push_back(list.targets[0].id);
  }

  const DataLists& lists_;
  const ReadOptions& options_;
  DataSet& set_;
  int64 classes_;
  int32 net_dim_;
  bool has_ivectors_;
  std::string features_name_;
  std::string targets_name_;
  std::unique_ptr<TargetSource> targets_;
  std::unordered_set<std::string> seen_;
  int64 skipped_ = 0;
  int64 bad_ = 0;
  std::string first_fault_;
  bool has_class_0_ = false;
  Matrix<double> stats_;
  Checksum features_sum_;
  Checksum targets_sum_;
};

}  // namespace

DataLists::DataLists(DataSource from, Pipes allowed) : source(std::move(from)), pipes(allowed) {
  if (source.feats.empty()) {
    if (source.dir.empty())
      Fail("there are no features: give a data directory, or a table of them");
    audio = ReadDataDir(source.dir, pipes);
  } else if (!source.dir.empty() && !is_directory(source.dir)) {
    Fail("{}: no such data directory", source.dir.string());
  }
  for (const std::string& table : {source.feats, source.targets}) {
    if (!table.empty()) ParseRspecifier(table);
  }
  if (!source.targets.empty()) return;
  if (audio) {
    utt2label = std::exchange(audio->labels, std::nullopt);
  } else if (const auto list = FindList(source.dir, "utt2label"); list && !source.dir.empty()) {
    utt2label = KeyedFile::OfNames(*list, nullptr);
  }
}

std::vector<std::string> DataLists::SortedLabels() const {
  const KeyedFile& file = utt2label.value();
  std::set<std::string> distinct;
  if (audio) {
    for (const Utterance& each : audio->utterances) distinct.insert(file.Find(each.id)->values[0]);
  } else {
    for (const auto& [utterance, entry] : file.Entries()) distinct.insert(entry.values[0]);
  }
  if (distinct.empty()) Fail("{}: lists no utterances", file.Path().string());
  if (distinct.size() < 2) {
    Fail("{}: every utterance has the label {}, but training needs two labels or more",
         file.Path().string(), Quote(*distinct.begin()));
  }
  std::vector<std::string> labels(distinct.begin(), distinct.end());
  std::ranges::stable_sort(labels, {}, [](const std::string& label) {
    return label.find_first_not_of("0123456789") == std::string::npos ? label.size() : ~size_t{0};
  });
  return labels;
}

DataSet::DataSet(const DataLists& lists, const Classifier& model, const ReadOptions& options)
    : on_disk(options.scratch_dir), has_targets(lists.HasTargets()), shard_frames(options.shards) {
  const WarningCap cap;
  Collector collector(lists, model, options, this);
  if (!lists.audio) {
    SequentialTableReader<Matrix<float>> in(lists.source.feats, lists.pipes);
    for (; !in.Done(); in.Next()) collector.Add(in.Key(), in.Value());
    collector.Finish();
    CheckFeatureDeviation(model, *this, lists.source.feats);
    return;
  }
  const CorpusOptions front_end{model.sample_rate,
                                model.normalized_globally     ? CorpusOptions::kGlobal
                                : model.normalized_by_speaker ? CorpusOptions::kSpeaker
                                                              : CorpusOptions::kUtterance,
                                model.cmvn_stats};
  const CorpusAudio audio =
      ComputeCorpus(*lists.audio, front_end, options.scratch_dir,
                    [&](const Utterance& utterance, const Matrix<float>& features) {
                      collector.Add(utterance.id, features);
                    });
  collector.Finish();
  sample_rate = audio.sample_rate;
  cmvn_stats = audio.global_stats;
  features_checksum ^= audio.checksum;
}

}  // namespace doppio::detail
