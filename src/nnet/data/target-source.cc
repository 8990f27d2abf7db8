#include "nnet/data/target-source.h"

#include <unordered_map>

#include "base/check.h"
#include "base/text.h"
#include "io/table/frame-targets.h"

namespace doppio::detail {
namespace {

class UtteranceLabels : public TargetSource {
 public:
  UtteranceLabels(const KeyedFile& file, const std::vector<std::string>& labels) : file_(file) {
    for (size_t i = 0; i < labels.size(); ++i) class_of_.emplace(Normalized(labels[i]), i);
  }

  std::optional<TargetList> Find(const std::string& utterance, int32 frames) const override {
    const KeyedFile::Entry* entry = file_.Find(utterance);
    if (entry == nullptr) return std::nullopt;
    const auto found = class_of_.find(entry->values[0]);
    if (found == class_of_.end()) {
      Fail("{}: the label {} is not among the {} of the training data", file_.Location(*entry),
           Quote(entry->values[0]), class_of_.size());
    }
    return TargetList{std::vector<int32>(frames, 1),
                      std::vector<Target>(frames, {found->second, 1})};
  }

 private:
  const KeyedFile& file_;
  std::unordered_map<std::string, int32> class_of_;
};

class TargetTable : public TargetSource {
 public:
  TargetTable(const std::string& rspecifier, Pipes pipes, const std::filesystem::path& scratch_dir)
      : file_(scratch_dir) {
    for (SequentialTableReader<FrameTargets> in(rspecifier, pipes); !in.Done(); in.Next()) {
      TargetList list;
      for (const auto& frame : in.Value().frames) {
        list.counts.push_back(static_cast<int32>(frame.size()));
        for (const auto& [id, weight] : frame) list.targets.push_back({id, weight});
      }
      const Entry entry{file_.Size(), list.counts.size(), list.targets.size(), in.Value().form};
      if (!entries_.emplace(in.Key(), entry).second) {
        Fail("{}: has the utterance {} twice", rspecifier, Quote(in.Key()));
      }
      has_posteriors_ |= entry.form == FrameTargets::kPosterior;
      file_.Append(std::span(list.counts));
      file_.Append(std::span(list.targets));
    }
    if (entries_.empty()) Fail("{}: has no utterances", rspecifier);
  }

  std::optional<TargetList> Find(const std::string& utterance, int32 /*frames*/) const override {
    const auto found = entries_.find(utterance);
    if (found == entries_.end()) return std::nullopt;
    const Entry& entry = found->second;
    TargetList list{std::vector<int32>(entry.frames), {}};
    if (entry.form == FrameTargets::kEither && has_posteriors_) return list;
    list.targets.resize(entry.targets);
    file_.Read(file_.Read(entry.offset, std::span(list.counts)), std::span(list.targets));
    return list;
  }

 private:
  struct Entry {
    int64 offset;
    size_t frames;
    size_t targets;
    FrameTargets::Form form;
  };

  ScratchFile file_;
  std::unordered_map<std::string, Entry> entries_;
  bool has_posteriors_ = false;
};

}  // namespace

std::unique_ptr<TargetSource> TargetSource::FromLabels(const KeyedFile& utt2label,
                                                       const std::vector<std::string>& labels) {
  return std::make_unique<UtteranceLabels>(utt2label, labels);
}

std::unique_ptr<TargetSource> TargetSource::FromTable(const std::string& rspecifier, Pipes pipes,
                                                      const std::filesystem::path& scratch_dir) {
  return std::make_unique<TargetTable>(rspecifier, pipes, scratch_dir);
}

}  // namespace doppio::detail
