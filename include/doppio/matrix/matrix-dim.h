/// The plain structs that Kaldi has in the global namespace. Kernels may include this alone, even
/// as C++11.
#pragma once

#include <cstdint>

#include "doppio/base/export.h"

struct DOPPIO_API MatrixDim {
  std::int32_t rows;
  std::int32_t cols;
  std::int32_t stride;
};

struct DOPPIO_API Int32Pair {
  std::int32_t first;
  std::int32_t second;
};

template <class Real>
struct DOPPIO_API MatrixElement {
  std::int32_t row;
  std::int32_t column;
  Real weight;
};

inline bool operator<(const Int32Pair& a, const Int32Pair& b) {
  return a.first != b.first ? a.first < b.first : a.second < b.second;
}
