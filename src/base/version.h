#pragma once

namespace doppio {

/// Such as "1.2.0".
const char* Version();

}  // namespace doppio
