/// Audio within an archive or a pipe.
#pragma once

#include "doppio/io/audio.h"
#include "doppio/io/input.h"

namespace doppio::detail {

/// Unless the audio is `alone` in the input, it must be a whole WAV file.
Audio DecodeAudio(Input* input, bool alone);

/// As Kaldi does: 16 bits, cut toward zero and clipped, after the plain header of 44 bytes.
void WriteWav(std::ostream& out, const Audio& audio);

}  // namespace doppio::detail
