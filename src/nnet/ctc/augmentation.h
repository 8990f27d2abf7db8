/// Drawing how an utterance is changed each time that it is trained on.
#pragma once

#include "kernels/training/augment.h"

namespace doppio::detail {

/// How an utterance's frames become a sequence's outputs.
struct Timing {
  /// What is heard beyond an end.
  enum Beyond : uint8 {
    kEdge,       ///< its frame, repeated as in scoring
    kNeighbour,  ///< another utterance, as in a long recording
    kSilence,
  };

  int32 outputs;
  float start;  ///< the frame at the first output
  float speed;
  Beyond before;
  Beyond after;
};

/// With the strength 1 the changes are of their usual size, and with 0 there are none.
class Augmentation {
 public:
  Augmentation(float strength, int32 stride) : strength_(strength), stride_(stride) {}

  int32 Outputs(int32 frames) const { return static_cast<int32>(CeilDiv(frames, stride_)); }
  /// The bounds of what DrawTiming gives.
  int32 LeastOutputs(int32 frames) const;
  int32 MostOutputs(int32 frames) const;

  /// It has at least `needed` outputs, which the unchanged frames must have too.
  Timing DrawTiming(int32 frames, int32 needed, RandomStream stream) const;
  kernels::Clip DrawClip(const Timing& timing, const kernels::LogEnergies& previous,
                         const kernels::LogEnergies& own, const kernels::LogEnergies& next,
                         int32 bands, RandomStream stream) const;

 private:
  int32 OutputsAt(float frames, float speed) const;

  float strength_;
  int32 stride_;
};

}  // namespace doppio::detail
