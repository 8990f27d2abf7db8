/// The cost of replacing one amino acid by another in TCRdist.
#pragma once

#include "doppio/similarity/sequence-distance.h"
#include "kernels/similarity/sequences/tcrdist.h"
#include "similarity/sequences/distinct.h"

namespace doppio::detail {

/// The twenty amino acids, and one number for all else.
SequenceAlphabet TcrdistAlphabet();

/// TCRdist's options as the kernels take them, for strings of at most `longest` letters.
struct TcrdistCosts {
  TcrdistCosts(const TcrdistOptions& options, int32 cutoff, int32 longest);

  kernels::Tcrdist metric{};  ///< the caller sets its pointer to the costs
  std::vector<uint16> costs;
};

}  // namespace doppio::detail
