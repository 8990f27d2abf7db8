/// Stands in for Kaldi's base/, itf/ and util/stl-utils.h in a program that has no Kaldi beside it.
/// It brings in the matrix layer too.
#pragma once

#define DOPPIO_KALDI_ALONE 1

#include <sys/time.h>
#include <unistd.h>

#include <unordered_map>
#include <unordered_set>

#include "doppio/base/error.h"
#include "doppio/base/io-funcs.h"
#include "doppio/base/rand.h"
#include "doppio/base/scalar-math.h"
#include "doppio/base/timer.h"
#include "doppio/compat/alone/kaldi-macros.h"
#include "doppio/compat/alone/support.h"
#include "doppio/cudamatrix/cu-device.h"
#include "doppio/io/parse-options.h"

namespace kaldi {

// Types, numbers and logging.
using doppio::ApproxEqual;
using doppio::AssertEqual;
using doppio::BaseFloat;
using doppio::Exp;
using doppio::GetVerboseLevel;
using doppio::int16;
using doppio::int32;
using doppio::int64;
using doppio::int8;
using doppio::KaldiFatalError;
using doppio::kLogZeroDouble;
using doppio::kLogZeroFloat;
using doppio::Log;
using doppio::Log1p;
using doppio::LogAdd;
using doppio::LogSub;
using doppio::Rand;
using doppio::RandGauss;
using doppio::RandInt;
using doppio::RandomState;
using doppio::RandUniform;
using doppio::RoundUpToNearestPowerOfTwo;
using doppio::SetVerboseLevel;
using doppio::Timer;
using doppio::uint16;
using doppio::uint32;
using doppio::uint64;
using doppio::uint8;
using doppio::WithProb;
using doppio::compat::g_kaldi_verbose_level;

// Files and options.
using doppio::ExpectToken;
using doppio::OptionsItf;
using doppio::ParseOptions;
using doppio::Peek;
using doppio::ReadBasicType;
using doppio::ReadIntegerVector;
using doppio::ReadToken;
using doppio::WriteBasicType;
using doppio::WriteIntegerVector;
using doppio::WriteToken;
using doppio::compat::InitKaldiInputStream;
using doppio::compat::InitKaldiOutputStream;
using doppio::compat::PeekToken;

// Containers.
using doppio::compat::DeletePointers;
using doppio::compat::SortAndUniq;
using doppio::compat::StringHasher;

}  // namespace kaldi

// NOLINTBEGIN(google-global-names-in-headers): Kaldi has them there.
using doppio::int16;
using doppio::int32;
using doppio::int64;
using doppio::int8;
using doppio::uint16;
using doppio::uint32;
using doppio::uint64;
using doppio::uint8;
using std::unordered_map;
using std::unordered_set;
// NOLINTEND(google-global-names-in-headers)

/// A template, so that CUDA's own function wins if a program includes its header.
template <class = void>
int cudaGetLastError() {  // NOLINT(readability-identifier-naming)
  return doppio::detail::TakeLastGpuError();
}

// Last, since it uses the names above.
#include "doppio/compat/kaldi-matrix.h"
