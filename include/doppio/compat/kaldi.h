/// What each of Kaldi's include paths brings in. Programs lean on indirect includes, so that is the
/// whole layer, and the standard headers that Kaldi's own have.
#pragma once

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cmath>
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
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "doppio/compat/kaldi-internals.h"
#include "doppio/compat/kaldi-macros.h"
#include "doppio/compat/kaldi-names.h"

using std::unordered_map;  // NOLINT(google-global-names-in-headers)
using std::unordered_set;  // NOLINT(google-global-names-in-headers)
