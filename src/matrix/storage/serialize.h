/// What the stored forms of sparse vectors and matrices share.
#pragma once

#include <iosfwd>
#include <string_view>

#include "doppio/base/types.h"

namespace doppio::detail {

/// A count that follows `token` in binary, and is joined to `label` in text.
void WriteCount(std::ostream& out, bool binary, std::string_view token, std::string_view label,
                int32 count);
int32 ReadCount(std::istream& in, bool binary, std::string_view token, std::string_view label);

}  // namespace doppio::detail
