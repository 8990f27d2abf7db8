/// What a call of OnlinePreconditioner decides, as ops for the block engine. The device decides, so
/// that one recorded call serves for every batch: a bad one, the first, and those that refresh.
#pragma once

#include "kernels/training/refresh.h"
#include "kernels/training/step-size.h"

namespace doppio::detail::kernels {

struct PreconditionerCall {
  /// The most that a batch's squares may add up to, since a refresh squares that again, in float.
  static constexpr float kMostSquares = 1e19F;
  enum Batch : int32 { kGood, kNotFinite, kTooLarge };

  int64 good_batches = 0;  ///< this one included
  Batch batch = kGood;
  int32 is_first = 0;
  int32 refreshes = 0;
  float squares = 0;
};

/// Judges X by the squared norms of its rows.
struct OpenCall {
  static constexpr int32 kThreads = 256;

  View<float> x;
  const float* squares;
  int32 update_period;
  PreconditionerCall* call;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    using Call = PreconditionerCall;
    const float sum = block.Sum(x.shape.rows, [&](int32 r) { return squares[r]; });
    Call::Batch batch = sum <= Call::kMostSquares ? Call::kGood : Call::kTooLarge;
    for (int32 r = 0; r < x.shape.rows && batch == Call::kTooLarge; ++r) {
      if (squares[r] < math::kInfinity<float>) continue;
      const int32 not_finite = block.Sum(x.shape.cols, [row = x.Row(r)](int32 c) {
        return math::Abs(row[c]) < math::kInfinity<float> ? 0 : 1;
      });
      if (not_finite > 0) batch = Call::kNotFinite;
    }
    block.Once([&] {
      const int64 before = call->good_batches;
      const bool good = batch == Call::kGood;
      *call = {before + good, batch, good && before == 0, good && Refreshes(before, update_period),
               sum};
    });
  }
};

/// Zeroes the projection of a bad batch, which then changes nothing.
struct ClearIfBad {
  static constexpr int32 kThreads = 256;

  const PreconditionerCall* call;
  View<float> projection;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    if (call->batch == PreconditionerCall::kGood) return;
    block.Share(projection.shape.rows, [&](const auto& sub_warp, int32 r) {
      sub_warp.For(projection.shape.cols, [row = projection.Row(r)](int32 c) { row[c] = 0; });
    });
  }
};

/// Copies a matrix unless `*enabled` is 0, with a block for each row.
struct CopyIfEnabled {
  static constexpr int32 kThreads = 256;

  const int32* enabled;
  View<float> from;
  View<float> to;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 r) const {
    if (*enabled == 0) return;
    block.Fill(to.Row(r), to.shape.cols, [row = from.Row(r)](int32 c) { return row[c]; });
  }
};

/// From the squared norms of the preconditioned rows: the factor for X, and the gamma to report.
struct CloseCall {
  static constexpr int32 kThreads = 256;

  View<float> squares;
  const PreconditionerCall* call;
  float* factor;
  float* gamma;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 /*index*/) const {
    const float after = block.Sum(squares.shape.cols, [&](int32 r) { return squares.data[r]; });
    block.Once([&] {
      *factor = call->batch == PreconditionerCall::kGood ? RestoringScale(call->squares, after) : 1;
      *gamma = call->batch == PreconditionerCall::kTooLarge ? NAN : *factor;
    });
  }
};

}  // namespace doppio::detail::kernels
