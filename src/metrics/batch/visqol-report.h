/// A result in upstream's formats.
#pragma once

#include <string>

#include "doppio/metrics/visqol-files.h"

namespace doppio::detail {

/// What upstream prints for a pair.
DOPPIO_INTERNAL std::string VisqolText(const VisqolOptions& options, const FilePair& pair,
                                       const VisqolResult& result, bool verbose);

/// The proto3 JSON form of its message, with no line end.
DOPPIO_INTERNAL std::string VisqolJson(const FilePair& pair, const VisqolResult& result);

}  // namespace doppio::detail
