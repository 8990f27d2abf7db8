#pragma once

#include <iosfwd>

#include "doppio/matrix/matrix.h"

namespace doppio::detail {

/// In version 1.0 of NumPy's format, row by row.
void WriteNpy(std::ostream& out, const MatrixBase<float>& matrix);

}  // namespace doppio::detail
