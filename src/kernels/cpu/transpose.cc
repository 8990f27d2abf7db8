#include "kernels/cpu/transpose-band.h"

namespace doppio::detail::kernels::cpu {

template <class T>
void Transpose(View<T> source, T* band) {
  Run(TransposeEngine{}, source, band);
}

template void Transpose(View<float>, float*);
template void Transpose(View<double>, double*);

}  // namespace doppio::detail::kernels::cpu
