/// Bringing the training frames to the device in a random order.
#pragma once

#include <future>

#include "doppio/nnet/nnet.h"
#include "nnet/data/frames-on-disk.h"

namespace doppio::detail {

/// Deals the frames in a new order for each epoch. The pieces are shuffled across the whole
/// corpus, and then the frames within each bufferful. The order follows from the seed alone, so
/// dealing can start at any position. While one bufferful is in use, a thread reads the next.
class Shuffler {
 public:
  /// The frames get the net's context.
  Shuffler(const FramesOnDisk& on_disk, const Nnet& nnet, int32 buffer_frames, int32 epochs,
           uint64 seed);

  struct Run {
    MinibatchCursor cursor;  ///< valid until the next call
    int32 frames;
  };

  /// The frames from that position in an epoch's order to the end of its bufferful.
  Run At(int32 epoch, int64 position);

 private:
  using EpochCursor = std::pair<int32, int64>;  ///< an epoch, and the first position of a bufferful

  Examples Read(EpochCursor start);
  void Upload(EpochCursor start);

  const FramesOnDisk& on_disk_;
  int32 left_context_;
  int32 right_context_;
  int32 buffer_frames_;
  int32 epochs_;
  uint64 seed_;

  // Only Read uses these, and one runs at a time.
  int32 ordered_epoch_ = -1;
  std::vector<int32> order_;
  std::vector<int64> ends_;  ///< the position after each piece of the order

  EpochCursor held_{-1, 0};
  CuMatrix<float> features_;
  CuArray<Target> targets_;
  CuArray<Example> examples_;

  EpochCursor coming_{-1, 0};
  std::future<Examples> next_;  ///< last, so that its thread ends first
};

}  // namespace doppio::detail
