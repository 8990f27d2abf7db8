/// Sorting each epoch's utterances into minibatches of a few shapes.
#pragma once

#include <vector>

#include "nnet/ctc/augmentation.h"

namespace doppio::detail {

/// A shape of minibatch. Shorter sequences are padded, and some may be missing.
struct Bucket {
  int32 sequences;
  int32 outputs;
};

struct Minibatch {
  struct Pick {
    int32 utterance;
    Timing timing;
  };

  int32 bufferful;
  int32 bucket;
  std::vector<Pick> picks;
};

struct EpochPlan {
  /// The utterances that are on the device together. If one holds all, it is the same each epoch.
  std::vector<std::vector<int32>> bufferfuls;
  std::vector<Minibatch> minibatches;  ///< bufferful by bufferful
};

/// The buckets' lengths rise by about 15% each, and all have about the same number of rows.
class Batcher {
 public:
  struct Length {
    int32 frames;
    int32 needed;  ///< the outputs that its transcript needs
  };

  struct Sizes {
    int32 minibatch;  ///< in utterances of the mean length
    int32 buffer_frames;
    int32 context;  ///< the rows beyond its outputs that a sequence has in an average layer
  };

  Batcher(std::vector<Length> lengths, const Augmentation& augmentation, Sizes sizes, uint64 seed);

  /// The longest comes first.
  const std::vector<Bucket>& Buckets() const { return buckets_; }

  /// Each has every utterance once, and depends only on the seed and the epoch.
  std::vector<std::vector<int32>> Bufferfuls(int32 epoch) const;
  EpochPlan Plan(int32 epoch) const;

  /// The random numbers for the changes to an utterance, apart from its timing.
  RandomStream ClipStream(int32 epoch, int32 utterance) const {
    return Stream(kClip, epoch, utterance);
  }

 private:
  enum Use : uint64 { kOrder, kTiming, kTurns, kClip };

  RandomStream Stream(Use use, int32 epoch, int32 index) const;

  std::vector<Length> lengths_;
  Augmentation augmentation_;
  uint64 seed_;
  int64 frames_ = 0;
  int64 bufferfuls_;
  std::vector<Bucket> buckets_;
};

}  // namespace doppio::detail
