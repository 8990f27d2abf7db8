/// Limits on what a config or a model may ask for, which are checked before anything is allocated.
#pragma once

#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

inline constexpr int64 kMaxDim = int64{1} << 20;
inline constexpr int64 kMaxWeights = int64{1} << 28;
inline constexpr int64 kMaxContext = 1000;
inline constexpr int64 kMaxComponents = 1000;  ///< of nnet2
inline constexpr int64 kMaxNodes = 10000;      ///< and components, of nnet3

/// Returns `value`, or throws unless it is from `least` to `most`.
DOPPIO_INTERNAL int32 CheckedInt(std::string_view name, int64 value, int64 least = 1,
                                 int64 most = kMaxDim);

/// Throws if there are too many of either for one net. A vector must hold all its parameters.
void CheckNetSize(int64 components, int64 parameters, int64 most_components = kMaxComponents);

/// Returns `value`, or throws unless it is finite and not negative.
float CheckedAmount(std::string_view name, float value);

/// Throws unless both are positive, and the second divides the first.
void CheckMultiple(std::string_view name, int32 value, std::string_view unit_name, int32 unit);

}  // namespace doppio::detail
