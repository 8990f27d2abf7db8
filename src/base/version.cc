#include "doppio/base/version.h"

namespace doppio {

const char* Version() { return DOPPIO_VERSION; }

}  // namespace doppio
