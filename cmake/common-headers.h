/// Precompiled for the library and the tests, most of whose files take longer to read these than
/// to compile themselves. fmt must stay out: its pragmas, precompiled, break unoptimised builds.
#pragma once

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>
