/// The utterances that a user's files, folders and data directories stand for.
#pragma once

#include "io/text/data-dir.h"

namespace doppio::detail {

/// All as one data directory, in the order given. Files whose keys would be equal keep their whole
/// paths for keys. Throws if an input is missing or has no audio, or a key still comes twice.
DOPPIO_INTERNAL DataDir ListAudioInputs(const std::vector<std::filesystem::path>& inputs,
                                        Pipes pipes);

}  // namespace doppio::detail
