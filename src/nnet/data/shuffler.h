/// Bringing the training frames to the device in a random order.
#pragma once

#include <future>

#include "doppio/nnet/nnet.h"
#include "nnet/data/chunk-shape.h"
#include "nnet/data/frames-on-disk.h"

namespace doppio::detail {

/// Deals chunks of frames in a new order for each epoch. The pieces are shuffled across the whole
/// corpus, and then the chunks within each bufferful. The order follows from the seed alone, so
/// dealing can start at any position. While one bufferful is in use, a thread reads the next.
///
/// A piece's last chunk overlaps the one before it, or in a short piece runs past the end; those
/// frames have no targets. With a stride, the epochs take turns in which frames have the outputs.
class Shuffler {
 public:
  /// The chunks get the net's context.
  Shuffler(const FramesOnDisk& on_disk, const Nnet& nnet, int32 buffer_chunks, int32 epochs,
           uint64 seed, ChunkShape shape = {});

  /// Of each epoch.
  int64 NumChunks() const { return chunks_; }

  struct Run {
    MinibatchCursor cursor;  ///< valid until the next call
    int32 chunks;
  };

  /// The chunks from that position in an epoch's order to the end of its bufferful.
  Run At(int32 epoch, int64 position);

 private:
  using EpochCursor = std::pair<int32, int64>;  ///< an epoch, and the first position of a bufferful

  int64 ChunksOf(int32 piece) const {
    return CeilDiv(on_disk_.Pieces()[piece].frames, shape_.frames);
  }
  /// An example for each output of each chunk of the pieces, from one for each of their frames.
  std::vector<Example> CutIntoChunks(std::span<const int32> pieces, const Example* frames,
                                     int32 epoch) const;
  Examples Read(EpochCursor start);
  void Upload(EpochCursor start);

  const FramesOnDisk& on_disk_;
  int32 left_context_;
  int32 right_context_;
  ChunkShape shape_;
  int64 chunks_ = 0;
  int32 buffer_chunks_;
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
