/// Choosing between the float and double functions of BLAS and its like.
#pragma once

#include <type_traits>

/// Of a library's two functions, the one for the precision T.
#define DOPPIO_BY_PRECISION(T, for_float, for_double) \
  ([&] {                                              \
    if constexpr (std::is_same_v<T, float>) {         \
      return for_float;                               \
    } else {                                          \
      return for_double;                              \
    }                                                 \
  }())
