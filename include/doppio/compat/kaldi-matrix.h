/// What each of Kaldi's matrix/ paths brings in. Programs lean on indirect includes, so that is the
/// whole layer.
#pragma once

// The include path decides whose these are: Kaldi's own, or those of support-paths/.
#include <base/kaldi-common.h>
#include <itf/options-itf.h>
#include <util/stl-utils.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <mutex>
#include <numeric>
#include <queue>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "doppio/base/log.h"
#include "doppio/compat/kaldi-internals.h"
#include "doppio/compat/matrix-names.h"

static_assert(std::is_same_v<kaldi::BaseFloat, doppio::BaseFloat>,
              "define KALDI_DOUBLEPRECISION on the command line");

namespace doppio::compat {

/// Kaldi's macros put the function's name in each line.
inline void Doppio(detail::Severity severity, std::string_view message) {
  if (severity == detail::Severity::kLog) {
    KALDI_LOG << message;
  } else if (severity == detail::Severity::kWarning) {
    KALDI_WARN << message;
  } else {
    try {
      KALDI_ERR << message;
    } catch (const kaldi::KaldiFatalError&) {  // NOLINT(bugprone-empty-catch): it has been written.
    }
  }
}

/// The library cannot link to Kaldi, so the program connects the two as it starts.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only stores two pointers.
DOPPIO_API inline const bool kHasJoined = detail::JoinKaldi(&kaldi::g_kaldi_verbose_level, Doppio);

}  // namespace doppio::compat
