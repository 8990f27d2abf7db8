/// The features of utterances, kept on disk, so that memory grows neither with a corpus nor with a
/// recording.
#pragma once

#include <functional>
#include <mutex>
#include <span>

#include "doppio/feat/feature-stream.h"
#include "io/stream/scratch-file.h"
#include "io/text/data-dir.h"

namespace doppio::detail {

/// One utterance of a FeatureStore.
struct StoredUtterance {
  /// Frames that are adjacent in the file.
  struct Extent {
    int64 offset;
    int32 frames;
  };

  int32 frames = 0;
  double seconds = 0;
  /// The mean of each frame's largest feature, weighted by its amplitude. So for a filterbank it
  /// says how loud the speech is, however long the pauses are.
  float level = 0;
  uint32 checksum = 0;  ///< of the samples, so it is the same on every device
  std::vector<Extent> extents;
};

/// Audio at any rate is converted to the store's, and its features are computed on the device.
class FeatureStore {
 public:
  template <class Extractor>
  FeatureStore(const Extractor& extractor, int32 sample_rate, const std::filesystem::path& dir)
      : fresh_(extractor, SampleScale::kUnit),
        dim_(extractor.Dim()),
        sample_rate_(sample_rate),
        file_(dir) {}

  int32 Dim() const { return dim_; }

  struct Listing {
    /// Whether an utterance's frames are to be kept, and not only counted. By default all are.
    std::function<bool(size_t utterance)> keeps{};
    /// Gets the message for each recording that cannot be read, whose utterances are then left
    /// out. By default that throws.
    std::function<void(const std::string&)> on_failure{};
  };

  /// Returns each of those utterances, whose recordings are decoded side by side, and once each.
  /// Unless a segment names a channel, it is the mean of all.
  std::vector<std::optional<StoredUtterance>> Add(const DataDir& dir,
                                                  std::span<const size_t> utterances,
                                                  const Listing& listing);
  StoredUtterance Add(const VectorBase<float>& samples, SampleScale scale, int32 sample_rate);

  /// Fills `rows`, which must have no gaps, from the frame `first` on. The first and last frames
  /// stand in for those beyond. Several threads may read at once.
  void Read(const StoredUtterance& utterance, int32 first, MatrixBase<float>* rows) const;

 private:
  class Writer;

  std::vector<StoredUtterance> AddRecording(const DataDir& dir, std::span<const size_t> utterances,
                                            const Listing& listing);

  FeatureStream fresh_;
  int32 dim_;
  int32 sample_rate_;
  ScratchFile file_;
  std::mutex appending_;
};

/// The median of the rates of a sample of the recordings.
int32 UsualSampleRate(const DataDir& dir);

}  // namespace doppio::detail
