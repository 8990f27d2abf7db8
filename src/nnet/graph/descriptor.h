/// nnet3's descriptors, which say what a node reads: their parser, normal form and printed form.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "nnet/graph/times.h"

namespace doppio::detail {

inline constexpr int32 kMaxDescriptorDepth = 100;
inline constexpr size_t kMaxDescriptorBytes = size_t{1} << 16;

/// Offset, Round or ReplaceIndex.
struct TimeStep {
  enum Kind { kOffset, kRound, kReplace };
  Kind kind;
  int32 number;
};

/// One argument of a descriptor's Append. In the normal form, times and scales stand at the leaves.
struct Term {
  enum Kind { kRead, kConst, kSum, kFailover, kIfDefined };

  /// The time at which a leaf reads its node. It never falls as `time` rises.
  int64 ReadTime(int64 time) const {
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      time = step->kind == TimeStep::kOffset  ? time + step->number
             : step->kind == TimeStep::kRound ? RoundDown(time, step->number)
                                              : step->number;
    }
    return time;
  }

  Kind kind = kRead;
  std::vector<Term> args{};

  // Of a leaf.
  std::string node{};
  float scale = 1;                ///< or the value of a Const
  std::vector<TimeStep> steps{};  ///< from the innermost out
  int32 cols = 0;                 ///< a Const has them from the start, and others in a Flow

  // Of a leaf in a Flow.
  int32 source = -1;
  int32 first_col = 0;
  int32 number = 0;  ///< among the leaves of its descriptor
};

using Descriptor = std::vector<Term>;

/// Calls visit(leaf) from left to right. `Tree` is Term or const Term.
template <class Tree, class Visit>
void ForEachLeaf(Tree& term, const Visit& visit) {
  if (term.args.empty()) visit(term);
  for (Tree& arg : term.args) ForEachLeaf(arg, visit);
}

Descriptor ParseDescriptor(std::string_view text);
std::string PrintDescriptor(const Descriptor& descriptor);

/// Throws unless a node or a component may have that name.
void CheckName(std::string_view name);

}  // namespace doppio::detail
