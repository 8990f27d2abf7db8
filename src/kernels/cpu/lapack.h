#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail::kernels::cpu {

/// Replaces a finite symmetric matrix by its eigenvectors, one in each row, and writes their
/// eigenvalues in rising order.
void SymmetricEigen(View<double> a, double* eigenvalues);

}  // namespace doppio::detail::kernels::cpu
