/// The table of training options. The command's flags, Python's keywords and their types, the
/// checks of ranges and a checkpoint's settings are all made from it.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <variant>

#include "doppio/nnet/training-options.h"

namespace doppio::detail {

/// The words for Cmvn's values, in their order.
inline constexpr std::array kCmvnNames = {"global", "speaker"};

/// The Cmvn that a word names, in any letter case.
DOPPIO_INTERNAL std::optional<Cmvn> ParseCmvn(std::string_view word);

/// Describes one member of TrainingOptions.
struct DOPPIO_INTERNAL TrainingOption {
  template <class... T>
  using MemberOfType = std::variant<T TrainingOptions::*...>;
  using Member = MemberOfType<bool, int32, uint64, float, double, std::optional<float>,
                              std::optional<Cmvn>, std::filesystem::path>;

  enum Role {
    kFixed,  ///< a resumed run must have the same value; for a file, the same contents
    kShape,  ///< the same, but it has no meaning if the net comes from a file
    kFree,   ///< no result depends on it
  };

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
  const char* help;
  Limits limits;
};

DOPPIO_INTERNAL std::span<const TrainingOption> TrainingOptionTable();

/// Throws if an option is out of its range, or contradicts another.
void CheckOptions(const TrainingOptions& options);

}  // namespace doppio::detail
