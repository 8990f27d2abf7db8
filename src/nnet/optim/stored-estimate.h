/// The file form of an OnlinePreconditioner.
#pragma once

#include "doppio/nnet/online-preconditioner.h"

namespace doppio::detail {

/// All that a preconditioner has learnt, on the host.
struct StoredEstimate {
  int64 calls = 0;  ///< with a good batch; before the first, all else is empty
  int32 dim = 0;
  OnlinePreconditioner::State state{};
  Matrix<float> basis;

  void Write(std::ostream& out, bool binary, const OnlinePreconditioner::Options& options) const;
  void Read(std::istream& in, bool binary, OnlinePreconditioner::Options* options);
};

}  // namespace doppio::detail
