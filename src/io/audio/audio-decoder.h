/// Chooses the decoder for a recording, and makes sure that none of it is lost unnoticed.
#pragma once

#include <span>

#include "io/audio/decoders.h"

namespace doppio::detail {

/// Its messages leave out the input's name.
class AudioDecoder {
 public:
  /// Reads the header. Unless the audio is `alone` in the input, it must be WAV or kaldiio's.
  AudioDecoder(Input* input, bool alone);

  int32 SampleRate() const { return decoder_->sample_rate; }
  int32 Channels() const { return decoder_->channels; }
  /// About how many frames there are, by the header and the size of the file; 0 if unknown.
  int64 ExpectedFrames() const { return decoder_->expected_frames; }
  /// Whether the size of the file confirms ExpectedFrames.
  bool HasExpectedFrames() const { return wav_ && wav_->raw_format != 0 && input_->BytesLeft(); }

  /// The frames that the header of an uncompressed WAV file states; 0 for other audio, or if it
  /// states none.
  int64 ClaimedWavFrames() const {
    return wav_ && wav_->raw_format != 0 ? wav_->data_bytes.value_or(0) / wav_->frame_bytes : 0;
  }

  /// The next block, interleaved, with a full scale of 1; empty at the end. `Real` is float or
  /// double. Throws at a hole, a value that is not finite, or audio with no samples.
  template <class Real>
  std::span<const Real> Read(std::vector<Real>* block);

  /// In place of Read: goes to the end, with the same checks of the length, and returns the number
  /// of frames.
  int64 CountFrames();

  /// After the end: why audio is missing there, or "".
  const std::string& Shortfall() const { return shortfall_; }

 private:
  void OpenWav();
  void OpenFile(Input* file);
  std::string Take(int64 count) { return input_->Take(count, int64{1} << 31); }
  void End();
  void EndWav();

  Input* input_;
  bool alone_;
  std::optional<Input> entry_;  ///< what kaldiio stored
  std::optional<Input> copy_;   ///< of compressed audio, if the input cannot be sought in
  std::optional<WavHeader> wav_;
  std::optional<AudioBytes> bytes_;
  std::unique_ptr<Decoder> decoder_;
  int64 frames_ = 0;
  int64 data_start_ = 0;
  std::string shortfall_;
};

}  // namespace doppio::detail
