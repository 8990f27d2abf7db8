#include "similarity/sequences/tcrdist-costs.h"

#include <algorithm>

#include "base/check.h"

namespace doppio::detail {
namespace {

constexpr std::string_view kAminoAcids = "ARNDCQEGHILKMFPSTWYV";

/// Substitution scores below the diagonal, which is all that TCRdist uses.
using LetterScores = std::array<int8, TriangleSize(kAminoAcids.size() - 1)>;

// clang-format off
/// Henikoff and Henikoff, PNAS 89:10915 (1992).
constexpr LetterScores kBlosum62Scores = {
    -1,  // R
    -2,  0,  // N
    -2, -2,  1,  // D
     0, -3, -3, -3,  // C
    -1,  1,  0,  0, -3,  // Q
    -1,  0,  0,  2, -4,  2,  // E
     0, -2,  0, -1, -3, -2, -2,  // G
    -2,  0,  1, -1, -3,  0,  0, -2,  // H
    -1, -3, -3, -3, -1, -3, -3, -4, -3,  // I
    -1, -2, -3, -4, -1, -2, -3, -4, -3,  2,  // L
    -1,  2,  0, -1, -3,  1,  1, -2, -1, -3, -2,  // K
    -1, -1, -2, -3, -1,  0, -2, -3, -2,  1,  2, -1,  // M
    -2, -3, -3, -3, -2, -3, -3, -3, -1,  0,  0, -3,  0,  // F
    -1, -2, -2, -1, -3, -1, -1, -2, -2, -3, -3, -1, -2, -4,  // P
     1, -1,  1,  0, -1,  0,  0,  0, -1, -2, -2,  0, -1, -2, -1,  // S
     0, -1,  0, -1, -1, -1, -1, -2, -2, -1, -1, -1, -1, -2, -1,  1,  // T
    -3, -3, -4, -4, -2, -2, -3, -2, -2, -3, -2, -3, -1,  1, -4, -3, -2,  // W
    -2, -2, -2, -3, -2, -1, -2, -3,  2, -1, -1, -2, -1,  3, -3, -2, -2,  2,  // Y
     0, -3, -3, -3, -1, -2, -2, -3, -3,  3,  1, -2,  1, -1, -2, -2,  0, -3, -1,  // V
};

/// tcrBLOSUM, doi:10.1093/bib/bbae602, for alpha and for beta chains.
constexpr LetterScores kAlphaScores = {
    -1,  // R
    -1,  0,  // N
    -1,  0,  0,  // D
     0,  1,  0, -5,  // C
     0,  0,  0,  0, -4,  // Q
     0,  0,  0,  0, -4,  0,  // E
     0,  0,  0,  0,  0,  0,  0,  // G
     0,  0,  0,  0, -2,  0,  1,  0,  // H
    -1,  0, -1, -1, -5, -1, -1, -2,  0,  // I
    -1, -1, -2, -2,  0, -2,  0, -1,  0,  0,  // L
    -1,  0,  1,  0, -5,  1, -1, -1, -1, -1, -4,  // K
    -1,  0,  0,  0, -4,  0,  0,  0,  0,  0,  0,  0,  // M
    -1,  0,  0,  0, -4,  0,  0,  0,  0,  0,  1, -3,  0,  // F
     0,  0,  0,  0, -4,  0,  0,  0,  1,  0,  0,  0,  0,  0,  // P
     0,  0,  0,  0,  0,  0,  0,  0,  0,  0, -1, -2,  0,  0,  0,  // S
    -1,  0,  0,  0, -6,  0,  0,  0,  0,  1, -1, -1,  0,  0,  0,  0,  // T
     0,  0,  0,  0, -2,  0,  0,  0,  1, -1, -1, -2,  0,  0,  0,  0,  0,  // W
    -1,  0,  0,  0, -5,  0,  0,  0,  0,  0,  0, -4, -1,  0,  0,  0,  0,  0,  // Y
     0, -1, -2, -1,  0, -2,  0,  0,  0,  0,  0, -3,  0,  0,  0, -1,  0, -1, -1,  // V
};
constexpr LetterScores kBetaScores = {
     0,  // R
     0,  0,  // N
     0,  0,  1,  // D
    -5, -4, -4, -4,  // C
     0, -1,  0,  0, -6,  // Q
    -1, -1,  0,  0, -5, -1,  // E
     0,  0,  0,  0,  0, -1,  0,  // G
     0,  0,  0,  0, -3, -1, -1,  0,  // H
     0,  0,  0,  0, -3,  0,  0,  0,  0,  // I
     0,  0, -1,  0, -5,  1, -1,  0,  0,  0,  // L
     0,  0,  0,  0, -2, -1,  1,  0, -1,  0,  0,  // K
     0,  0,  0,  0, -1,  0,  0,  0,  0,  2,  0,  0,  // M
    -1, -1, -1, -1, -5, -2, -2, -1,  2,  0,  0, -1,  0,  // F
     0,  0,  0,  0, -4, -1,  0,  0,  0,  0,  0,  0,  0,  0,  // P
     0,  0, -1, -1,  0, -2, -2,  0, -1,  0, -1,  0,  0, -2, -1,  // S
     0,  0,  0,  0, -5, -1,  1,  0,  0,  0,  0,  0,  0,  0,  0,  0,  // T
     0,  0,  0,  0, -2,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  // W
    -1, -1,  0,  0, -5,  0, -1, -1,  1,  0,  0, -1, -1,  2, -1, -2,  0,  0,  // Y
     0,  0,  0,  0, -4, -1,  0,  0,  0,  0,  0,  0,  0, -1,  0,  0,  0,  0, -1,  // V
};
// clang-format on

}  // namespace

SequenceAlphabet TcrdistAlphabet() {
  SequenceAlphabet alphabet{.symbols = kernels::Tcrdist::kSymbols};
  alphabet.codes.fill(kAminoAcids.size());
  for (size_t a = 0; a < kAminoAcids.size(); ++a) alphabet.codes[kAminoAcids[a]] = a;
  return alphabet;
}

TcrdistCosts::TcrdistCosts(const TcrdistOptions& options, int32 cutoff, int32 longest) {
  const bool is_blosum = options.base_matrix == TcrdistOptions::kBlosum62;
  const int32 cap = options.distance_cap.value_or(is_blosum ? 4 : TcrdistOptions::kNoCap);
  for (const auto& [name, value] : {std::pair{"dist_weight", options.dist_weight},
                                    {"gap_penalty", options.gap_penalty},
                                    {"ntrim", options.ntrim},
                                    {"ctrim", options.ctrim},
                                    {"distance_cap", cap}}) {
    if (value < 0) Fail("TCRdist's {} is {}, but may not be negative", name, value);
  }
  const LetterScores& scores = is_blosum ? kBlosum62Scores
                               : options.base_matrix == TcrdistOptions::kTcrblosumVj ? kAlphaScores
                                                                                     : kBetaScores;
  const auto cost_of = [&](int32 score) {
    return int64{options.dist_weight} * std::min(cap, (is_blosum ? 4 : 3) - score);
  };
  const int64 dearest = std::max<int64>(cost_of(std::ranges::min(scores)), options.gap_penalty);
  cutoff = static_cast<int32>(std::min<int64>(cutoff, dearest * longest));
  if (cutoff >= UINT16_MAX) {
    Fail("the cutoff allows distances of {}, but the limit is {}", cutoff, UINT16_MAX - 1);
  }
  const auto clipped = [&](int64 cost) {
    return static_cast<int32>(std::min<int64>(cost, cutoff + 1));
  };
  // Nearly all pairs of letters score 0 or less. The sieve counts those as misses.
  metric = {.cutoff = cutoff,
            .reach = options.gap_penalty == 0 ? longest : cutoff / options.gap_penalty,
            .gap_penalty = options.gap_penalty,
            .ntrim = std::min(options.ntrim, longest),
            .ctrim = std::min(options.ctrim, longest),
            .fixed_gap = options.fixed_gappos,
            .unit = std::max(clipped(cost_of(0)), 1),
            .costs = nullptr};
  constexpr int32 kSymbols = kernels::Tcrdist::kSymbols;
  costs.resize(kSymbols * kSymbols);
  for (int32 a = 1; a < std::ssize(kAminoAcids); ++a) {
    for (int32 b = 0; b < a; ++b) {
      costs[a * kSymbols + b] = costs[b * kSymbols + a] =
          clipped(cost_of(scores[TriangleSize(a - 1) + b]));
    }
  }
}

}  // namespace doppio::detail
