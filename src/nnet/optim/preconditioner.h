/// The interface of natural gradient's preconditioners, and the older one that keeps no state.
#pragma once

#include <iosfwd>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio::detail {

/// Multiplies each matrix of a stream by the inverse of an estimate of their covariance. The caller
/// numbers the calls from 0, and may start from 0 again. The host keeps no state, so a recorded
/// call serves for every call of the same kind.
class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// A number that is equal for calls that queue the same work.
  virtual int32 KindOf(int64 /*call*/) const { return 0; }
  /// Whether the host waits in a call, which then cannot be recorded.
  virtual bool Waits() const { return false; }

  /// Comes once before each Apply: the work that does not need X.
  virtual void Prepare(int64 /*call*/) {}
  /// Leaves the Frobenius norm to the caller: the two rows of `squares` get the squared norms of
  /// X's rows, before and after.
  virtual void Apply(int64 call, CuMatrixBase<float>* x, const CuMatrixBase<float>& squares) = 0;

  /// These store the state between an Apply and the next Prepare, in binary.
  virtual void Write(std::ostream& /*out*/) const {}
  virtual void Read(std::istream& /*in*/) {}
};

/// Each row is multiplied by the inverse of the smoothed covariance of the other rows.
class MinibatchPreconditioner : public Preconditioner {
 public:
  explicit MinibatchPreconditioner(float alpha);

  bool Waits() const override { return true; }
  void Apply(int64 call, CuMatrixBase<float>* x, const CuMatrixBase<float>& squares) override;

 private:
  float alpha_;
};

}  // namespace doppio::detail
