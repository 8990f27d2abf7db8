// Many small copies, with one launch for all those of a shape.

#include <map>
#include <utility>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"
#include "kernels/ops/batched-copy.h"
#include "matrix/lists.h"

namespace doppio {

template <class Real>
// NOLINTNEXTLINE(readability-identifier-naming)
void cuda_batched_copy_mats(int32 count, const int32* rows, const int32* cols,
                            const Real* const* from, const int32* from_strides, Real* const* to,
                            const int32* to_strides) {
  constexpr int64 kRepaysLaunch = 1 << 18;  // elements
  using Op = ops::CopyMatrices<Real>;
  std::map<std::pair<int32, int32>, std::vector<typename Op::Ends>> by_shape;
  for (int32 i = 0; i < count; ++i) {
    if (rows[i] == 0 || cols[i] == 0) continue;
    const CuSubMatrix<Real> source(from[i], rows[i], cols[i], from_strides[i]);
    CuSubMatrix<Real> target(to[i], rows[i], cols[i], to_strides[i]);
    if (OnGpu(Device{}) && int64{rows[i]} * cols[i] < kRepaysLaunch) {
      by_shape[{rows[i], cols[i]}].push_back({target.View(), source.View()});
    } else {
      target.CopyFromMat(source);
    }
  }
  for (const auto& [shape, copies] : by_shape) {
    const Staged staged(Device{}, copies.data(), std::ssize(copies));
    kernels::ForEach(Device{}, Op{staged.Data()},
                     {static_cast<int32>(copies.size()), shape.first * shape.second});
  }
}

template void cuda_batched_copy_mats(int32, const int32*, const int32*, const float* const*,
                                     const int32*, float* const*, const int32*);
template void cuda_batched_copy_mats(int32, const int32*, const int32*, const double* const*,
                                     const int32*, double* const*, const int32*);

}  // namespace doppio
