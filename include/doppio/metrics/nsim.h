/// The neurogram similarity index (Hines and Harte, 2012) as ViSQOL has it, of two matrices of
/// bands by frames. The arithmetic is double whatever Real is.
#pragma once

#include <vector>

#include "doppio/matrix/matrix-ops.h"

namespace doppio {

/// The similarity at each cell, from local means and variances over 3 by 3 cells, with the edges
/// repeated. All three have one shape, and `map` shares no memory with the others.
template <class Real, class Space>
DOPPIO_API void NsimMap(const MatrixOps<Real, Space>& reference,
                        const MatrixOps<Real, Space>& degraded, MatrixOps<Real, Space>* map);

struct DOPPIO_API NsimResult {
  double similarity = 0;  ///< the mean of the map
  /// For each band: the map's mean and sample deviation, and the degraded matrix's mean.
  std::vector<double> band_means;
  std::vector<double> band_deviations;
  std::vector<double> band_energies;
};

/// Waits for the result. The matrices may not be empty.
template <class Real, class Space>
DOPPIO_API NsimResult Nsim(const MatrixOps<Real, Space>& reference,
                           const MatrixOps<Real, Space>& degraded);

}  // namespace doppio
