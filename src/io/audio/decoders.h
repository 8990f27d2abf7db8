/// The libraries that decode audio, behind one interface. Messages leave out the input's name.
#pragma once

#include <memory>
#include <vector>

#include "io/audio/audio-bytes.h"
#include "io/audio/wav-header.h"

namespace doppio::detail {

/// Damage with audio after it is a hole, and is thrown. Damage at the end is the `shortfall`.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// The next block, interleaved, with a full scale of 1; empty at the end.
  virtual void Decode(std::vector<float>* block) = 0;
  /// For a format with more bits than a float holds.
  virtual void DecodeWide(std::vector<double>* block) {
    Decode(&narrow_);
    block->assign(narrow_.begin(), narrow_.end());
  }

  int32 sample_rate = 0;
  int32 channels = 0;
  bool has_integers = false;  ///< so that every sample is finite
  int64 expected_frames = 0;  ///< a good guess; 0 if there is none
  int64 stated_frames = 0;    ///< that the file promises; 0 if it does not
  std::string shortfall;

 private:
  std::vector<float> narrow_;
};

template <class Cause>
[[noreturn]] void FailHole(const Cause& cause) {
  Fail("is damaged, so it has a hole: {}", cause);
}

/// Uncompressed samples, with libsndfile.
std::unique_ptr<Decoder> OpenSamples(AudioBytes* bytes, const WavHeader& header);
/// Null if libsndfile cannot open it, with its reason in `why_not`, unless that is null.
std::unique_ptr<Decoder> OpenWithSndfile(AudioBytes* bytes, std::string* why_not);

/// Opens FLAC, whether it is bare or in Ogg.
std::unique_ptr<Decoder> OpenFlac(AudioBytes* bytes);

/// Whether the bytes could be the header of a frame of MP3.
bool StartsMpegFrame(std::string_view bytes);
/// Null if there are no frames of MP3, MP2 or MP1 in the first MiB.
std::unique_ptr<Decoder> OpenMpeg(AudioBytes* bytes);

/// Throws, with the format and the package, if FFmpeg is not installed.
std::unique_ptr<Decoder> OpenWithFfmpeg(AudioBytes* bytes, const FileFormat& format);

}  // namespace doppio::detail
