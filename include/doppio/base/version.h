/// The version of the library that the program runs with.
#pragma once

#include "doppio/base/export.h"

namespace doppio {

/// Such as "1.2.0".
DOPPIO_API const char* Version();

}  // namespace doppio
