/// Kaldi's functions of single numbers. None is a template, so callers may mix types.
#pragma once

#include <cmath>
#include <limits>

#include "doppio/base/types.h"

namespace doppio {

inline constexpr float kLogZeroFloat = -std::numeric_limits<float>::infinity();
inline constexpr double kLogZeroDouble = -std::numeric_limits<double>::infinity();

inline float Exp(float x) { return std::exp(x); }
inline double Exp(double x) { return std::exp(x); }
inline float Log(float x) { return std::log(x); }
inline double Log(double x) { return std::log(x); }
inline float Log1p(float x) { return std::log1p(x); }
inline double Log1p(double x) { return std::log1p(x); }

/// log(e^x + e^y)
DOPPIO_API double LogAdd(double x, double y);
inline float LogAdd(float x, float y) { return static_cast<float>(LogAdd(double{x}, double{y})); }

/// log(e^x - e^y). Throws if y > x.
DOPPIO_API double LogSub(double x, double y);
inline float LogSub(float x, float y) { return static_cast<float>(LogSub(double{x}, double{y})); }

/// Throws unless n is from 1 to 2^30.
DOPPIO_API int32 RoundUpToNearestPowerOfTwo(int32 n);

/// a == b, or |a - b| is finite and at most tolerance (|a| + |b|).
DOPPIO_API bool ApproxEqual(float a, float b, float tolerance = 0.001F);

/// Throws unless ApproxEqual holds.
DOPPIO_API void AssertEqual(float a, float b, float tolerance = 0.001F);

}  // namespace doppio
