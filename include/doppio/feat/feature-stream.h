/// Kaldi's features of live audio, computed chunk by chunk.
#pragma once

#include "doppio/feat/kaldi-features.h"

namespace doppio {

/// Kaldi's features of a signal that comes in chunks. Whatever their sizes, the frames are those
/// that Compute gives for the whole signal on the same device, dither included, bit for bit. It
/// keeps about two frames of samples. `Out` is Matrix<float> or CuMatrix<float>.
class DOPPIO_API FeatureStream {
 public:
  FeatureStream(const Fbank& fbank, SampleScale scale, uint64 seed = 0)
      : extractor_(fbank), scale_(scale), seed_(seed) {}
  FeatureStream(const Mfcc& mfcc, SampleScale scale, uint64 seed = 0)
      : extractor_(mfcc), scale_(scale), seed_(seed) {}

  /// Gives the frames that these samples complete, which may be none.
  template <class Out>
  void Accept(const VectorBase<float>& samples, Out* frames) {
    Append(samples);
    Emit(frames);
  }

  /// Ends the signal, and gives the frames that reach beyond it, if the edges are not snipped.
  template <class Out>
  void Finish(Out* frames) {
    finished_ = true;
    Emit(frames);
  }

  int64 NumFramesGiven() const { return given_; }

 private:
  template <class Out>
  void Emit(Out* frames) {
    extractor_.Resize(NumFramesReady(), frames);
    Run(typename Out::SpaceType{}, frames->View());
  }

  void Append(const VectorBase<float>& samples);
  int32 NumFramesReady() const;
  /// Where the next frame starts, within the samples that are kept.
  int32 NextStart() const;
  template <class Space>
  void Run(Space space, const detail::View<float>& out);

  FeatureExtractor extractor_;
  SampleScale scale_;
  uint64 seed_;
  std::vector<float> kept_;
  int64 dropped_ = 0;  ///< in shifts, so that the kept samples are framed as the whole signal is
  int64 given_ = 0;
  bool finished_ = false;
};

}  // namespace doppio
