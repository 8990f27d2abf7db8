/// The minibatches and the loss of training on a class for each frame.
#pragma once

#include "kernels/training/examples.h"
#include "nnet/data/chunk-shape.h"
#include "nnet/train/training-step.h"

namespace doppio::detail {

/// Takes a number of chunks at a time from a cursor on the device.
class ChunkSource : public MinibatchSource {
 public:
  /// A frame of the cursor's has the net's input, and then its i-vector.
  ChunkSource(const Flow& flow, const Plan& plan, ChunkShape shape, int32 left_context,
              int32 chunks, MinibatchCursor* cursor);

  void Load(const Computation& computation) override;

  MinibatchCursor* Cursor() const { return cursor_; }
  int32 Chunks() const { return chunks_; }
  /// The example of each output that Load took, chunk by chunk.
  const CuArray<Example>& Taken() const { return taken_; }

 private:
  MinibatchCursor* cursor_;
  int32 chunks_;
  std::array<int32, 2> dims_;            ///< of the input and the i-vector
  std::array<CuArray<int32>, 2> times_;  ///< of their rows, from the first of a chunk's context
  CuArray<Example> taken_;
};

/// The sum over frames and their targets of weight times log probability. It moves the cursor on.
class CrossEntropy : public Loss {
 public:
  /// Readies a net's flow for this loss, which does a last softmax itself. Returns whether the
  /// output is then scores, whose softmax gives the probabilities, and not those themselves.
  static bool TakeOverSoftmax(NnetFormat format, Flow* flow);

  CrossEntropy(const ChunkSource& source, bool takes_scores);

  void Differentiate(const Computation& computation, CuMatrixBase<float>* deriv) override;
  /// Waits, and starts the totals anew.
  Objective TakeTotals();

 private:
  const ChunkSource& source_;
  bool takes_scores_;
  CuMatrix<double> totals_;
};

}  // namespace doppio::detail
