/// The log-mel features that Whisper's models take.
#pragma once

#include "doppio/feat/extractor.h"
#include "doppio/io/audio.h"

namespace doppio {

enum class WhisperPadding {
  kPlain,   ///< none, as in OpenAI's function; a signal then needs 201 samples
  kAppend,  ///< zeros follow, as in OpenAI's transcriber and whisper.cpp
  kChunk,   ///< cut or filled to 30 s, as in Hugging Face's extractor
};

struct DOPPIO_API WhisperMelOptions {
  int32 n_mels = 80;  ///< 128 for large-v3 and turbo
  WhisperPadding padding = WhisperPadding::kPlain;
  int32 appended_zeros = 480000;  ///< for kAppend
};

/// Whisper's log-mel spectrogram of audio at 16 kHz: a row for each band, a column for each frame.
/// The clamp below the peak is taken for each signal alone. A NaN spoils only the frames it is in.
class DOPPIO_API WhisperMel : public FeatureExtractor {
 public:
  static constexpr int32 kSampleRate = 16000;

  explicit WhisperMel(const WhisperMelOptions& options = {});
};

/// Converts audio to what WhisperMel takes: the mean of its channels, at 16 kHz.
DOPPIO_API Audio ToWhisperAudio(Audio audio);

}  // namespace doppio
