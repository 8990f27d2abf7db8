/// A back-off n-gram model of words.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio {
namespace detail {
struct WordModel;
}

/// It never changes, so copies and threads share its tables. A sentence is words between spaces.
class DOPPIO_API LanguageModel {
 public:
  /// By interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998). The word `<unk>`
  /// stands for all that are unseen.
  static LanguageModel Estimate(const std::vector<std::string>& sentences, int32 order = 3);
  /// Reads a file in the ARPA format, gzipped or not.
  static LanguageModel ReadArpa(const std::filesystem::path& path);

  void WriteArpa(std::ostream& out) const;

  int32 Order() const;
  /// The natural logarithm of the probability of the words and then the sentence's end.
  double LogProbability(const std::string& sentence) const;

  /// For the library's decoder.
  const detail::WordModel& Tables() const { return *tables_; }

 private:
  explicit LanguageModel(detail::WordModel tables);

  std::shared_ptr<const detail::WordModel> tables_;
};

}  // namespace doppio
