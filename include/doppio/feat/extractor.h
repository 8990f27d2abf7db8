/// What Whisper's and Kaldi's features have in common. Threads may share an extractor, and copies
/// of one share its tables.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {
namespace detail {
class MelProgram;

/// A tag that stands in for a space. It means that the device computes, and the host gets the
/// result.
struct DOPPIO_API ThroughDevice {};
}  // namespace detail

/// What a sample at full scale reads.
enum class SampleScale {
  kUnit,   ///< 1, as in Whisper and most float audio
  kInt16,  ///< 32768, as in Kaldi and ReadAudio
};

/// A view of mono samples, on the host or the device. Each extractor converts them to its own
/// scale. The seed decides the dither.
class DOPPIO_API Signal {
 public:
  Signal(const VectorBase<float>& samples, SampleScale scale, uint64 seed = 0)
      : data_(samples.Data()), size_(samples.Dim()), scale_(scale), seed_(seed) {}
  Signal(const CuVectorBase<float>& samples, SampleScale scale, uint64 seed = 0)
      : data_(samples.Data()), size_(samples.Dim()), on_device_(true), scale_(scale), seed_(seed) {}

  int32 NumSamples() const { return size_; }

 private:
  friend class detail::MelProgram;

  const float* data_;
  int32 size_;
  bool on_device_ = false;
  SampleScale scale_;
  uint64 seed_;
};

/// The seed that the commands give an utterance, with their --srand.
DOPPIO_API uint64 DitherSeed(std::string_view utterance, uint64 srand = 0);

/// `Out` is Matrix<float>, which the CPU computes, or CuMatrix<float>, which the device does, with
/// no wait. Samples that lie elsewhere are copied first. A result is resized, has no gaps between
/// its rows, and is empty if there are no frames.
class DOPPIO_API FeatureExtractor {
 public:
  /// The values in a frame.
  int32 Dim() const;
  int32 NumFrames(int32 num_samples) const;

  template <class Out>
  void Compute(const Signal& signal, Out* features) const {
    Resize(NumFrames(signal.NumSamples()), features);
    Run(typename Out::SpaceType{}, &signal, &features->View(), 1);
  }

  /// A batch of any lengths. Each result is what its signal gives alone.
  template <class Out>
  void Compute(const std::vector<Signal>& signals, std::vector<Out>* features) const {
    Run(typename Out::SpaceType{}, signals.data(), Resize(signals, features).data(),
        signals.size());
  }

  /// Computes a batch into one matrix, with the signals' frames end to end. Returns each signal's
  /// first frame, and then the total.
  template <class Out>
  std::vector<int32> ComputeJoined(const std::vector<Signal>& signals, Out* features) const {
    std::vector<int32> starts = FrameStarts(signals);
    Resize(starts.back(), features);
    Run(typename Out::SpaceType{}, signals.data(), Cut(features->View(), starts).data(),
        signals.size());
    return starts;
  }

  /// These compute on the device, and wait for the result in a host matrix. That is quicker than
  /// computing a CuMatrix and copying it.
  void ComputeOnDevice(const Signal& signal, Matrix<float>* features) const;
  void ComputeOnDevice(const std::vector<Signal>& signals,
                       std::vector<Matrix<float>>* features) const;

 protected:
  explicit FeatureExtractor(std::shared_ptr<const detail::MelProgram> program)
      : program_(std::move(program)) {}

 private:
  friend class FeatureStream;

  template <class Out>
  void Resize(int32 frames, Out* features) const {
    const detail::Shape shape = ShapeFor(frames);
    features->Resize(shape.rows, shape.cols, kUndefined, kStrideEqualNumCols);
  }

  template <class Out>
  std::vector<detail::View<float>> Resize(const std::vector<Signal>& signals,
                                          std::vector<Out>* features) const {
    features->resize(signals.size());
    std::vector<detail::View<float>> views(signals.size());
    for (size_t i = 0; i < signals.size(); ++i) {
      Resize(NumFrames(signals[i].NumSamples()), &(*features)[i]);
      views[i] = (*features)[i].View();
    }
    return views;
  }

  detail::Shape ShapeFor(int32 frames) const;
  std::vector<int32> FrameStarts(const std::vector<Signal>& signals) const;
  std::vector<detail::View<float>> Cut(detail::View<float> whole,
                                       const std::vector<int32>& starts) const;

  template <class Space>
  void Run(Space space, const Signal* signals, const detail::View<float>* out, size_t count) const;

  std::shared_ptr<const detail::MelProgram> program_;
};

}  // namespace doppio
