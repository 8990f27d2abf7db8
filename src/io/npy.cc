#include "doppio/io/npy.h"

#include <fmt/core.h>

#include <ostream>

#include "doppio/base/io-funcs.h"

namespace doppio::detail {

void WriteNpy(std::ostream& out, const MatrixBase<float>& matrix) {
  constexpr uint16 kHeaderBytes = 118;  // The data then start at a multiple of 64.
  out.write("\x93NUMPY\x01\x00", 8);
  WriteArray(out, &kHeaderBytes, 1);
  out << fmt::format("{:<{}}\n",
                     fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                                 matrix.NumRows(), matrix.NumCols()),
                     kHeaderBytes - 1);
  for (int32 r = 0; r < matrix.NumRows(); ++r) WriteArray(out, matrix.RowData(r), matrix.NumCols());
}

}  // namespace doppio::detail
