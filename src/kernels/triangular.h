/// The Cholesky factor, and dividing by it. Both work on the upper triangle, which column-major
/// libraries see as the lower: the form they are fastest in. No view is empty.
#pragma once

#include "doppio/kernels/view.h"
#include "runtime/either-device.h"

namespace doppio::detail::kernels {

namespace cpu {
template <class T>
void Cholesky(View<T> a, int32* status);
template <class T>
void SolveTriangular(View<T> u, bool transpose, View<T> b);
}  // namespace cpu

namespace cuda {
template <class T>
void Cholesky(View<T> a, int32* status);
template <class T>
void SolveTriangular(View<T> u, bool transpose, View<T> b);
}  // namespace cuda

/// Replaces the upper triangle of A by U, with U'U = A. `status`, in the same space, gets 0 or the
/// number, from 1, of a pivot that is not positive. A NaN may go unreported.
template <class Space, class T>
void Cholesky(Space space, View<T> a, int32* status) {
  DOPPIO_HAND_OVER(space, Cholesky(a, status));
}

/// B = op(U)^-1 B
template <class Space, class T>
void SolveTriangular(Space space, View<T> u, bool transpose, View<T> b) {
  DOPPIO_HAND_OVER(space, SolveTriangular(u, transpose, b));
}

}  // namespace doppio::detail::kernels
