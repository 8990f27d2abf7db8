/// Kaldi's class for filling device matrices with random numbers.
#pragma once

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {

/// Random fills. It has no state: they draw from the same numbers as SetRandn.
template <class Real>
class DOPPIO_API CuRand {
 public:
  void SeedGpu() { CuDevice::Instantiate().SeedGpu(); }

  /// Strictly between 0 and 1.
  void RandUniform(CuMatrixBase<Real>* a) { a->SetRandUniform(); }
  void RandUniform(CuVectorBase<Real>* v) { v->SetRandUniform(); }
  /// N(0, 1).
  void RandGaussian(CuMatrixBase<Real>* a) { a->SetRandn(); }
  void RandGaussian(CuVectorBase<Real>* v) { v->SetRandn(); }

  /// 1 with the probability P, else 0.
  void BinarizeProbs(const CuMatrixBase<Real>& p, CuMatrixBase<Real>* out);
  /// X += scale N(0, 1)
  void AddGaussNoise(CuMatrixBase<Real>* x, Real scale = 1);
};

}  // namespace doppio
