#pragma once

#include <future>

#include "doppio/nnet/nnet.h"
#include "nnet/data/spool.h"

namespace doppio::detail {

/// Deals a spool's frames in a new order for each epoch. The pieces are shuffled across the whole
/// corpus, and then the frames within each bufferful. The order follows from the seed alone, so
/// dealing can start at any place. While one bufferful is in use, a thread reads the next.
class Shuffler {
 public:
  /// The frames get the net's context.
  Shuffler(const Spool& spool, const Nnet& nnet, int32 buffer_frames, int32 epochs, uint64 seed);

  struct Run {
    Feed feed;  ///< valid until the next call
    int32 frames;
  };

  /// From that place in an epoch's order to the end of its bufferful.
  Run At(int32 epoch, int64 position);

 private:
  using Place = std::pair<int32, int64>;  ///< an epoch, and the first position of a bufferful

  Examples Read(Place place);
  void Upload(Place place);

  const Spool& spool_;
  int32 left_context_;
  int32 right_context_;
  int32 buffer_frames_;
  int32 epochs_;
  uint64 seed_;

  // Only Read uses these, and one runs at a time.
  int32 ordered_epoch_ = -1;
  std::vector<int32> order_;
  std::vector<int64> ends_;  ///< the position after each piece of the order

  Place held_{-1, 0};
  CuMatrix<float> features_;
  CuArray<Target> targets_;
  CuArray<Example> examples_;

  Place coming_{-1, 0};
  std::future<Examples> next_;  ///< last, so that its thread ends first
};

}  // namespace doppio::detail
