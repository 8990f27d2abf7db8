/// The input of a search for near sequences.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// ASCII strings, such as the CDR3 loops of receptors, each taken as it is. A missing one keeps its
/// index, but is near nothing, not even itself.
class DOPPIO_API SequenceList {
 public:
  static constexpr int32 kMaxLength = 65534;
  static constexpr int32 kMaxSize = 2000000000;

  SequenceList() = default;
  SequenceList(const std::vector<std::string>& strings);  // NOLINT(google-explicit-constructor)

  /// Allocates for that many sequences and letters in all, which makes adding them quicker.
  void Reserve(size_t sequences, size_t letters);

  /// Throws if it is too long, or not ASCII.
  void Add(std::string_view letters);
  void AddMissing();
  /// Trims it, and makes it upper case; or adds a missing one, if that is what it means.
  void AddTidied(std::string_view text);
  /// Whether it is what programs write for no sequence, such as NA, `#N/A`, - or out_of_frame.
  static bool MeansMissing(std::string_view text);

  int32 Size() const { return static_cast<int32>(missing_.size()); }
  bool IsMissing(int32 i) const { return missing_[i]; }
  /// Empty if it is missing.
  std::string_view operator[](int32 i) const {
    const size_t start = i == 0 ? 0 : ends_[i - 1];
    return {letters_.data() + start, ends_[i] - start};
  }

  /// A copy of a part: the rows of a shard.
  SequenceList Range(int32 first, int32 count) const;

 private:
  std::string letters_;
  std::vector<size_t> ends_;
  std::vector<bool> missing_;
};

}  // namespace doppio
