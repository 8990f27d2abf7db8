/// The forward and backward passes of a net, and the memory for them.
#pragma once

#include <functional>
#include <vector>

#include "doppio/nnet/nnet.h"
#include "kernels/training/examples.h"
#include "nnet/components/component.h"

namespace doppio::detail {

/// The matrices for running a net on `chunks` runs of `frames` adjacent frames: one stretch of
/// speech, or a minibatch of single frames. Each matrix has, chunk by chunk, a row for each time
/// that is needed further up. The net must outlive this object. No call waits, or allocates memory
/// that it keeps, so all can be recorded.
class Computation {
 public:
  /// Derivatives are kept from the input of component `lowest` up; by default none are.
  Computation(const Nnet& nnet, int32 chunks, int32 frames, size_t lowest = kMaxComponents + 1);

  /// The input of component i, or the output of the last; and the derivative there.
  CuSubMatrix<float> Value(size_t i) const;
  CuMatrix<float>& Deriv(size_t i) { return derivs_.at(i); }
  CuSubMatrix<float> Output() const { return Value(components_.size()); }
  /// Value(i) and, for an affine component, the columns that extend it.
  const CuMatrix<float>& Extended(size_t i) const { return values_.at(i); }

  /// Fills Value(0) with a chunk for each of the cursor's next examples.
  void Gather(const MinibatchCursor* cursor);
  /// Fills Value(0) for a single chunk. `rows` starts with the first row of its context.
  void Load(const CuMatrixBase<float>& rows) { Value(0).CopyRows(rows, input_rows_); }
  /// The examples that Gather took.
  const Example* Taken() const { return taken_.Data(); }

  using Visit = std::function<void(size_t component)>;
  /// Runs the components below `end`. It calls `before` when the input of one is ready.
  void Forward(size_t end, const Visit& before = {});
  void Forward() { Forward(components_.size()); }

  /// From Deriv(end) down to Deriv(lowest). It calls `after` when it has no more need of a
  /// component's weights, or of the derivative at its output.
  void Backward(size_t end, const Visit& after = {});

 private:
  /// Whether components i and i + 1 are a 2-norm and a normalisation, which run as one.
  bool IsPair(size_t i) const;

  const std::vector<std::unique_ptr<Component>>& components_;
  size_t lowest_;
  CuArray<int32> input_rows_;  ///< those of a chunk that are needed
  CuArray<Example> taken_;
  std::vector<RowMap> row_maps_;
  std::vector<CuMatrix<float>> values_;
  std::vector<CuMatrix<float>> derivs_;
};

}  // namespace doppio::detail
