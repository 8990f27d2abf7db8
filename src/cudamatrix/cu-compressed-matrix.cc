#include "doppio/cudamatrix/cu-compressed-matrix.h"

#include <limits>

#include "kernels/ops/integers.h"
#include "matrix/bodies.h"

namespace doppio {

template <class I>
CuCompressedMatrix<I>::CuCompressedMatrix(double range, bool /*truncate*/)
    : step_(static_cast<float>(range / std::numeric_limits<I>::max())) {
  constexpr bool kMayKeepSigns = std::is_same_v<I, uint8>;
  DOPPIO_CHECK(range > 0 || (range == 0 && kMayKeepSigns),
               "the range is {} but must be positive, or 0 for uint8", range);
}

template <class I>
void CuCompressedMatrix<I>::CopyFromMat(const CuMatrixBase<float>& a) {
  const int64 stride = RoundUp(a.NumCols(), 16);
  buffer_ = Buffer(ArrayBytes(stride * a.NumRows(), sizeof(I)), Device{});
  codes_ = {buffer_.As<I>(), a.View().shape, stride};
  kernels::Map(Device{}, ops::Quantize<I>{step_}, codes_, a.View());
}

template <class I>
void CuCompressedMatrix<I>::CopyToMat(CuMatrixBase<float>* a) const {
  CheckSameShape(__func__, "a", a->View().shape, codes_.shape);
  kernels::Map(Device{}, ops::Dequantize{step_ == 0 ? 1 : step_}, a->View(), codes_);
}

template class CuCompressedMatrix<int8>;
template class CuCompressedMatrix<uint8>;
template class CuCompressedMatrix<int16>;
template class CuCompressedMatrix<uint16>;

CuCompressedMatrixBase* NewCuCompressedMatrix(CuCompressedMatrixType type, double range,
                                              bool truncate) {
  switch (type) {
    case kCompressedMatrixInt8:
      return new CuCompressedMatrix<int8>(range, truncate);
    case kCompressedMatrixUint8:
      return new CuCompressedMatrix<uint8>(range, truncate);
    case kCompressedMatrixInt16:
      return new CuCompressedMatrix<int16>(range, truncate);
    case kCompressedMatrixUint16:
      return new CuCompressedMatrix<uint16>(range, truncate);
  }
  Fail("NewCuCompressedMatrix: there is no type {}", static_cast<int>(type));
}

}  // namespace doppio
