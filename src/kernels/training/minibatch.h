/// Ops of the block engine that take a row of a minibatch each.
#pragma once

#include "kernels/ops/normalize.h"
#include "kernels/ops/pnorm.h"
#include "kernels/training/examples.h"

namespace doppio::detail::kernels {

/// The least output of a softmax, so that its logarithm and its inverse are finite.
inline constexpr float kLeastProbability = 1e-20F;

/// Takes the next chunks of a cursor. Each has an example for each of its outputs, and gets a row
/// of `out` for each of the times.
struct GatherExamples {
  static constexpr int32 kThreads = 256;

  const MinibatchCursor* cursor;
  int32 outputs;
  const int32* times;  ///< counted from the first row of a chunk's context
  int32 num_times;
  int32 width;  ///< of the cursor's features
  int32 first_col;
  View<float> out;
  int32 chunk_step;  ///< from one row of `out` to that of the next chunk, or the next time
  int32 time_step;
  Example* taken;  ///< chunk by chunk

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 n) const {
    const Example* examples = cursor->next + int64{n} * outputs;
    const float* features = cursor->features + int64{examples[0].row} * width + first_col;
    block.Share(num_times, [&](const auto& sub_warp, int32 t) {
      const float* from = features + int64{times[t]} * width;
      float* to = out.Row(int64{n} * chunk_step + int64{t} * time_step);
      sub_warp.For(out.shape.cols, [=](int32 c) { to[c] = from[c]; });
    });
    block.For(outputs, [&](int32 i) { taken[int64{n} * outputs + i] = examples[i]; });
  }
};

/// Puts the listed rows side by side.
struct SpliceRows {
  static constexpr int32 kThreads = 256;

  View<float> in;
  const int32* rows;  ///< [output row][offset]
  int32 offsets;
  View<float> out;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 n) const {
    const int32* own = rows + int64{n} * offsets;
    block.Share(offsets, [&](const auto& sub_warp, int32 k) {
      const float* from = in.Row(own[k]);
      float* to = out.Row(n) + k * in.shape.cols;
      sub_warp.For(in.shape.cols, [=](int32 c) { to[c] = from[c]; });
    });
  }
};

/// The 2-norms of groups of X, and those scaled to a root mean square of 1.
struct PnormAndNormalize {
  static constexpr int32 kThreads = 320;

  View<float> x;
  View<float> norms;
  View<float> out;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 n) const {
    const int32 groups = norms.shape.cols;
    const int32 size = x.shape.cols / groups;
    const float* in = x.Row(n);
    float* y = norms.Row(n);
    const float squares = block.Sum(groups, [=](int32 g) {
      float sum = 0;
      for (int32 i = g * size; i < (g + 1) * size; ++i) sum += in[i] * in[i];
      y[g] = math::Sqrt(sum);
      return sum;
    });
    const float f = 1 / math::Sqrt(Larger(squares / groups, ops::kSquareFloor<float>));
    float* z = out.Row(n);
    block.For(groups, [=](int32 g) { z[g] = f * y[g]; });
  }
};

/// Takes the derivative at that op's output back to the norms, and on to X.
struct DiffPnormAndNormalize {
  static constexpr int32 kThreads = 384;

  View<float> x;
  View<float> norms;
  View<float> out_deriv;
  View<float> norms_deriv;
  View<float> x_deriv;
  Divider group;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 n) const {
    const int32 groups = norms.shape.cols;
    const float* y = norms.Row(n);
    const float* e = out_deriv.Row(n);
    const float m = block.Sum(groups, [=](int32 g) { return y[g] * y[g]; }) / groups;
    const float dot = block.Sum(groups, [=](int32 g) { return y[g] * e[g]; });
    const float f = 1 / math::Sqrt(Larger(m, ops::kSquareFloor<float>));
    const float pull = m <= ops::kSquareFloor<float> ? 0 : dot / groups / m;
    float* dy = norms_deriv.Row(n);
    block.For(groups, [=](int32 g) { dy[g] = f * (e[g] - pull * y[g]); });
    const float* in = x.Row(n);
    block.Fill(x_deriv.Row(n), x.shape.cols, [in, y, dy, group = group](int32 c) {
      const int32 g = group.Divide(c).quotient;
      return ops::DiffPnorm<ops::TwoNormSlope>{}(in[c], y[g], dy[g]);
    });
  }
};

/// Adds sum w log y and sum w, over the targets of each example, to its row of `totals`, and writes
/// the derivative of the first. X holds y; or with `softmax`, what y is the softmax of. Ends the
/// minibatch by moving the cursor on.
struct TakeObjective {
  static constexpr int32 kThreads = 512;

  View<float> x;
  bool softmax;
  MinibatchCursor* cursor;
  const Example* taken;
  int32 chunks;  ///< that take turns in the rows of X; 1 if those are in the order of `taken`
  View<float> deriv;
  View<double> totals;

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, int32 n) const {
    const int32 classes = x.shape.cols;
    const float* in = x.Row(n);
    float* d = deriv.Row(n);
    const Example example = taken[n % chunks * (x.shape.rows / chunks) + n / chunks];
    const Target* targets = cursor->targets + example.first_target;
    const int32 count = example.targets;
    float weight = 0;
    for (int32 i = 0; i < count; ++i) weight += targets[i].weight;
    float peak = 0;
    float scale = 0;
    if (softmax) {
      peak = block.Max(classes, [=](int32 c) { return in[c]; });
      scale = 1 / block.Sum(classes, [=](int32 c) { return math::Exp(in[c] - peak); });
      block.Fill(d, classes, [=](int32 c) { return math::Exp(in[c] - peak) * (-weight * scale); });
    } else {
      block.Fill(d, classes, [](int32 /*c*/) { return 0.0F; });
    }
    block.Once([&] {
      double sum = 0;
      for (int32 i = 0; i < count; ++i) {
        const auto [id, w] = targets[i];
        const float y =
            Larger(softmax ? math::Exp(in[id] - peak) * scale : in[id], kLeastProbability);
        sum += w * math::Log(y);
        d[id] += softmax ? w : w / y;
      }
      totals.Row(n)[0] += sum;
      totals.Row(n)[1] += weight;
      if (n == 0) cursor->next += x.shape.rows;
    });
  }
};

}  // namespace doppio::detail::kernels
