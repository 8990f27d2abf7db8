#pragma once

#include <vector>

#include "doppio/nnet/component.h"
#include "doppio/nnet/nnet.h"

namespace doppio::detail {

/// The matrices for running a net on `chunks` runs of `frames` adjacent frames: one utterance, or
/// a minibatch of single frames. Each matrix has, chunk by chunk, a row for each time that is
/// needed further up. The net must outlive this object.
class Computation {
 public:
  Computation(const Nnet& nnet, int32 chunks, int32 frames);

  int32 InputRowsPerChunk() const { return static_cast<int32>(input_times_.size()); }

  /// Appends the feature rows of a chunk that starts at row `frame`, within an utterance that has
  /// the rows from `begin` up to `end`.
  void AppendInputRows(int32 frame, int32 begin, int32 end, std::vector<int32>* rows) const;

  /// Returns the output, a row for each frame.
  const CuMatrix<float>& Forward(const CuMatrixBase<float>& features,
                                 const CuArrayBase<int32>& rows);

  /// The input of component i, or the output of the last; and the derivative there.
  const CuMatrix<float>& Value(size_t i) const { return values_.at(i); }
  CuMatrix<float>& Deriv(size_t i);
  CuMatrix<float>& OutputDeriv() { return Deriv(values_.size() - 1); }

  /// From OutputDeriv() down to Deriv(lowest).
  void Backward(size_t lowest);

  /// Goes backward as far as is needed, and then updates each trainable component.
  void BackwardAndUpdate();

 private:
  Activations ActivationsOf(size_t i) { return {row_maps_[i], values_[i], values_[i + 1]}; }

  const std::vector<std::unique_ptr<Component>>& components_;
  std::vector<int32> input_times_;
  std::vector<RowMap> row_maps_;
  std::vector<CuMatrix<float>> values_;
  std::vector<CuMatrix<float>> derivs_;
};

}  // namespace doppio::detail
