/// Looking up an utterance's targets, in utt2label or in a table.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "doppio/io/pipes.h"
#include "io/text/keyed-file.h"
#include "nnet/data/frames-on-disk.h"

namespace doppio::detail {

/// Gives each utterance its targets.
class TargetSource {
 public:
  /// Every frame gets the class of its utterance's label, which must be among `labels`. The file
  /// must outlive the source.
  static std::unique_ptr<TargetSource> FromLabels(const KeyedFile& utt2label,
                                                  const std::vector<std::string>& labels);
  /// The table is copied to disk first, so it may be a pipe, and in any order.
  static std::unique_ptr<TargetSource> FromTable(const std::string& rspecifier, Pipes pipes,
                                                 const std::filesystem::path& scratch_dir);

  virtual ~TargetSource() = default;

  /// The utterance's targets, or nothing if there are none. Those from a table may not number
  /// `frames`, so the caller checks.
  virtual std::optional<TargetList> Find(const std::string& utterance, int32 frames) const = 0;
};

}  // namespace doppio::detail
