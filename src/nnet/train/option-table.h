/// The table of training options. The command's flags, Python's keywords and their types, the
/// checks of ranges and a checkpoint's settings are all made from it.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <variant>

#include "base/text.h"
#include "doppio/nnet/training-options.h"

namespace doppio::detail {

/// The words for the values of an option that is an enum, in their order.
inline auto WordsFor(std::optional<Cmvn> /*value*/) { return std::array{"global", "speaker"}; }
inline auto WordsFor(std::optional<OptimizerKind> /*value*/) {
  return std::array{"natural-gradient", "adamw"};
}
inline auto WordsFor(std::optional<ObjectiveKind> /*value*/) {
  return std::array{"cross-entropy", "ctc"};
}

template <class T>
concept Choice = std::is_enum_v<typename T::value_type> && requires(T value) {
  WordsFor(value);
};

/// Sets the value that a word names, in any letter case; or none.
template <class Enum>
void Choose(std::string_view word, std::optional<Enum>* value) {
  const auto words = WordsFor(*value);
  const size_t found = std::find(words.begin(), words.end(), LowerCase(word)) - words.begin();
  *value = found < words.size() ? std::optional(static_cast<Enum>(found)) : std::nullopt;
}

/// Describes one member of TrainingOptions.
struct DOPPIO_INTERNAL TrainingOption {
  template <class... T>
  using MemberOfType = std::variant<T TrainingOptions::*...>;
  using Member =
      MemberOfType<bool, int32, uint64, float, double, std::optional<float>, std::optional<int32>,
                   std::optional<Cmvn>, std::optional<OptimizerKind>, std::optional<ObjectiveKind>,
                   std::filesystem::path>;

  enum Role {
    kFixed,  ///< a resumed run must have the same value; for a file, the same contents
    kShape,  ///< the same, but it has no meaning if the net comes from a file
    kFree,   ///< no result depends on it
  };

  /// The objectives that it serves. With kCtcChooses that is both, and CTC takes 0 to mean "by the
  /// data".
  enum Use { kBoth, kCrossEntropy, kCtc, kCtcChooses };

  /// The values that a number may have.
  struct Limits {
    double least = -HUGE_VAL;
    double most = HUGE_VAL;
    const char* words = nullptr;  ///< for messages, in place of the two numbers
  };

  /// Such as "--minibatch-size".
  std::string Flag() const;

  const char* name;  ///< the member's, which is also Python's keyword and the checkpoint's key
  Member member;
  const char* group;  ///< the heading in --help
  Role role;
  Use use;
  const char* help;
  Limits limits;
};

DOPPIO_INTERNAL std::span<const TrainingOption> TrainingOptionTable();

/// The defaults for these data. `objective` and `is_kaldi` are what the user has asked for.
DOPPIO_INTERNAL TrainingOptions RecipeFor(const DataSource& train,
                                          std::optional<ObjectiveKind> objective, bool is_kaldi);

/// Throws if an option is out of its range, or contradicts another.
void CheckOptions(const TrainingOptions& options);

}  // namespace doppio::detail
