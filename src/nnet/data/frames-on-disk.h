/// Keeping a corpus's frames on disk, so that memory does not grow with the corpus.
#pragma once

#include <span>
#include <vector>

#include "doppio/matrix/matrix.h"
#include "io/stream/scratch-file.h"
#include "kernels/training/examples.h"

namespace doppio::detail {

/// The targets of a run of frames, end to end.
struct TargetList {
  std::vector<int32> counts;  ///< for each frame
  std::vector<Target> targets;
};

/// Frames on the host, laid out as a MinibatchCursor needs them.
struct Examples {
  Matrix<float> features;  ///< with no gaps between rows
  std::vector<Target> targets;
  std::vector<Example> examples;
};

/// Utterances and their targets in a scratch file, from which pieces can be read in any order.
class FramesOnDisk {
 public:
  /// A run of frames of one utterance, long enough that a disk reads it efficiently.
  struct Piece {
    static constexpr int32 kMaxFrames = 512;

    int64 features_at;  ///< offsets in the file
    int64 targets_at;
    int32 utterance;
    int32 frames;
    int32 targets;
    int32 before;  ///< the frames of the utterance on each side
    int32 after;
  };

  explicit FramesOnDisk(const std::filesystem::path& dir) : file_(dir) {}

  /// All must have one width, and a count of targets for each row.
  void Add(int32 utterance, const MatrixBase<float>& features, const TargetList& targets);

  int64 NumFrames() const { return frames_; }
  const std::vector<Piece>& Pieces() const { return pieces_; }

  /// The pieces end to end, each with its context. The first and last frames of an utterance stand
  /// in for those beyond.
  Examples Read(std::span<const int32> pieces, int32 left_context, int32 right_context) const;

 private:
  ScratchFile file_;
  int32 dim_ = 0;
  int64 frames_ = 0;
  std::vector<Piece> pieces_;
};

}  // namespace doppio::detail
