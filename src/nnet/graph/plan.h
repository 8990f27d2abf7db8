/// Finding the frames of one sequence that each vertex must compute, and what each of them reads.
#pragma once

#include "nnet/graph/flow.h"

namespace doppio::detail {

struct Request {
  Span input;     ///< where it is supplied
  Span ivector;   ///< likewise
  int32 outputs;  ///< at the times 0, stride, 2 stride and so on
  int32 stride = 1;
};

struct Plan {
  /// Throws if an output is not defined.
  Plan(const Flow& flow, const Request& request);

  /// For each vertex: the times that are needed, in order.
  std::vector<std::vector<int32>> times;
  /// [vertex][tap * leaves + leaf][index of its time]: the index of the time that is read of the
  /// leaf's source, or -1 for none. A vertex that pools has none.
  std::vector<std::vector<std::vector<int32>>> reads;
};

struct Context {
  int32 left = 0;
  int32 right = 0;
};

/// The frames at each end of a long input that have no output; the most of any start below the
/// modulus. None if no output is ever defined.
Context FindContext(const Flow& flow, int32 modulus);

}  // namespace doppio::detail
