/// Estimating the fixed layer that --lda puts in front of a net.
#pragma once

#include "doppio/nnet/cluster.h"
#include "nnet/data/frames-on-disk.h"

namespace doppio::detail {

/// The parameters of a FixedAffineComponent that centres and decorrelates runs of `frames` adjacent
/// rows. It is an LDA that keeps every direction, but shrinks those that say little about the
/// class. Each rank brings its own sample.
Matrix<float> EstimateInputTransform(const Examples& sample, int32 frames, int32 classes,
                                     const Cluster& cluster);

}  // namespace doppio::detail
