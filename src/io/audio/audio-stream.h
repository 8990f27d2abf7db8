/// Audio within an archive or a pipe.
#pragma once

#include "doppio/io/audio.h"
#include "io/stream/input.h"

namespace doppio::detail {

/// As Kaldi's programs read it from a table: a file that ends early costs only a warning.
struct DOPPIO_INTERNAL KaldiAudio : Audio {};

/// The length of a KaldiAudio, which is found without keeping its samples.
struct DOPPIO_INTERNAL AudioLength {
  int32 sample_rate = 0;
  int64 frames = 0;
};

/// Unless the audio is `alone` in the input, it must be a whole WAV file.
void DecodeAudio(Input* input, bool alone, Audio* audio);
void DecodeAudio(Input* input, bool alone, KaldiAudio* audio);
void DecodeAudio(Input* input, bool alone, AudioLength* length);

/// In 16 bits, with Kaldi's header of 44 bytes, if those hold the samples; otherwise as floats.
void WriteWav(std::ostream& out, const Audio& audio);

}  // namespace doppio::detail
