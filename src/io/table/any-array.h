/// A table entry that may be a matrix or a vector of any stored type.
#pragma once

#include <variant>
#include <vector>

#include "doppio/matrix/compressed-matrix.h"

namespace doppio::detail {

/// For tables whose type the caller does not know. Reading gives the type that is stored, but
/// expands a compressed matrix. Text within [ and ] is float, and a matrix if a line ends after [.
using AnyArray = std::variant<Matrix<float>, Matrix<double>, Vector<float>, Vector<double>,
                              std::vector<int32>, CompressedMatrix>;

}  // namespace doppio::detail
