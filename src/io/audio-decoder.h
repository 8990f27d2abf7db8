#pragma once

#include <sndfile.h>

#include <exception>
#include <memory>
#include <span>

#include "doppio/io/input.h"
#include "doppio/io/mpeg-decoder.h"
#include "doppio/io/wav-header.h"

namespace doppio::detail {

/// Feeds libsndfile from an Input. Its messages leave out the input's name.
class AudioDecoder {
 public:
  /// Reads the header. Unless the audio is `alone` in the input, it must be WAV.
  AudioDecoder(Input* input, bool alone);

  int32 SampleRate() const { return info_.samplerate; }
  int32 Channels() const { return info_.channels; }
  /// About how many frames there are, by the header and the size of the file; 0 if unknown.
  int64 ExpectedFrames() const { return expected_; }
  /// Whether the size of the file bears that out.
  bool HasExpectedFrames() const { return wav_ && wav_->raw_format != 0 && input_->BytesLeft(); }

  /// By the header alone, if this is uncompressed WAV and that states a length.
  std::optional<int64> ClaimedWavFrames() const {
    if (!wav_ || wav_->raw_format == 0 || !wav_->data_bytes) return std::nullopt;
    return *wav_->data_bytes / wav_->frame_bytes;
  }

  /// The next block, interleaved, with a full scale of 1; empty at the end. `Real` is float or
  /// double. Throws on damage, a value that is not finite, or audio with no samples.
  template <class Real>
  std::span<const Real> Read(std::vector<Real>* block);

  /// After the end: how the file was cut short, or "".
  const std::string& Shortfall() const { return shortfall_; }

 private:
  void OpenSamples();
  /// For a format that libsndfile seeks in.
  void OpenWhole();
  void TakeIntoMemory(int64 count);
  bool TryOpen();
  /// These return frames.
  int64 Decode(std::span<float> block);
  int64 Decode(std::span<double> block);
  void End();
  void EndWav();
  void CheckOggPages();
  void CheckAiffLength();

  sf_count_t Seek(sf_count_t offset, int whence);
  sf_count_t Fetch(char* to, sf_count_t count);

  Input* input_;
  std::optional<WavHeader> wav_;
  std::string memory_;  ///< the whole file, if it is not read from the input
  int64 length_ = 0;    ///< of what libsndfile sees
  int64 position_ = 0;
  std::exception_ptr failure_;  ///< which must not pass through libsndfile
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> file_{nullptr, sf_close};
  std::optional<MpegDecoder> mpeg_;
  int64 expected_ = 0;
  int64 frames_ = 0;
  int64 data_start_ = 0;
  std::string shortfall_;
};

}  // namespace doppio::detail
