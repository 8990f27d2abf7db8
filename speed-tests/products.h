/// Float products on the GPU beside cuBLAS's: their speed, and their errors.
#pragma once

#include <string>
#include <vector>

#include "measure.h"

namespace doppio::test {

/// The result is m x n.
struct ProductSize {
  int32 m;
  int32 n;
  int32 k;
  bool transpose_a = false;
  bool transpose_b = false;
};

/// Each word is MxNxK, perhaps with transpose flags as in 512x80x3000:NT; or else `cubes`, `speech`
/// or `sweep`.
std::vector<ProductSize> ParseProducts(const std::vector<std::string>& words);

/// Prints a line for each. It needs a GPU.
void CompareWithCublas(const std::vector<ProductSize>& sizes, bool csv);

}  // namespace doppio::test
