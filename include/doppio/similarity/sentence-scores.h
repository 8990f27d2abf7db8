/// Scores for semantic textual similarity (STS), from a matrix of sentence similarities.
#pragma once

#include <vector>

#include "doppio/matrix/matrix.h"

namespace doppio {

/// firelang's scores of N pairs, from the similarities M of all first sentences and then all second
/// ones. With D(i, j) = M(i, j) - (M(i, i) + M(j, j)) / 2 and r(i) the mean of |D(i, j)| over j,
/// score i is exp(D(i, i + N) / sqrt(r(i) r(i + N))). The arithmetic is double whatever Real is.
template <class Real, class Space>
DOPPIO_API std::vector<double> StsScores(const MatrixOps<Real, Space>& m);

/// What the STS tasks report of scores and ratings. It is NaN if either list is constant.
DOPPIO_API double PearsonCorrelation(const std::vector<double>& x, const std::vector<double>& y);

}  // namespace doppio
