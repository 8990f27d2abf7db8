#include "doppio/feat/context.h"

#include <algorithm>

#include "doppio/cudamatrix/cu-array.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

constexpr int32 kMaxContext = 1000;

List<int32, Host> ListIn(Host /*space*/, const std::vector<int32>& rows) { return rows; }
CuArray<int32> ListIn(Device /*space*/, const std::vector<int32>& rows) {
  return CuArray<int32>(rows);
}

/// The utterances with their end frames repeated, and with no gaps between the rows. A frame's
/// context is then one run of memory, and a shift in time is an offset.
template <class Space>
struct Padded {
  Padded(const MatrixOps<float, Space>& features, std::vector<int32> starts, int32 left,
         int32 right) {
    if (starts.empty()) starts = {0, features.NumRows()};
    if (starts.front() != 0 || starts.back() != features.NumRows() ||
        !std::ranges::is_sorted(starts)) {
      Fail("the utterances' starts must rise from 0 to the number of rows, {}", features.NumRows());
    }
    if (features.NumRows() + std::ssize(starts) * (left + right) > INT32_MAX) {
      Fail("with their context the utterances have over 2^31 - 1 frames");
    }
    std::vector<int32> sources;
    for (size_t u = 0; u + 1 < starts.size(); ++u) {
      const int32 first = starts[u], end = starts[u + 1];
      for (int32 t = first - left; first < end && t < end + right; ++t) {
        if (t >= first && t < end) contexts.push_back(static_cast<int32>(sources.size()) - left);
        sources.push_back(std::clamp(t, first, end - 1));
      }
    }
    rows.Resize(static_cast<int32>(sources.size()), features.NumCols(), kUndefined,
                kStrideEqualNumCols);
    rows.CopyRows(features, ListIn(Space{}, sources));
  }

  MatrixRef<float, Space> Rows(int32 first, int32 count, int32 width) const {
    return MatrixRef<float, Space>({rows.View().Row(first), {count, width}, rows.Stride()});
  }

  Dense<float, Space> rows;
  std::vector<int32> contexts;  ///< the row where each frame's starts
};

int32 WidthFor(int32 dim, int32 blocks) {
  if (int64{dim} * blocks > INT32_MAX) Fail("{} blocks of {} columns are too wide", blocks, dim);
  return dim * blocks;
}

/// The filter of one order more.
std::vector<double> Differentiate(const std::vector<double>& filter, int32 window) {
  const double squares = window * (window + 1.0) * (2 * window + 1.0) / 3;
  std::vector<double> next(filter.size() + 2 * window);
  for (size_t i = 0; i < filter.size(); ++i) {
    for (int32 j = -window; j <= window; ++j) next[i + window + j] += filter[i] * j / squares;
  }
  return next;
}

}  // namespace

void DeltaOptions::Check() const {
  if (order >= 0 && window >= 1 && int64{order} * window <= kMaxContext) return;
  Fail(
      "deltas need an order from 0 and a window from 1, whose product is at most {}, not {} and {}",
      kMaxContext, order, window);
}

void SpliceOptions::Check() const {
  if (std::min(left_context, right_context) >= 0 &&
      std::max(left_context, right_context) <= kMaxContext) {
    return;
  }
  Fail("the contexts must be from 0 to {} frames, not {} and {}", kMaxContext, left_context,
       right_context);
}

template <class Out>
void ComputeDeltas(const DeltaOptions& options,
                   const MatrixOps<float, typename Out::SpaceType>& features, Out* out,
                   const std::vector<int32>& starts) {
  using Space = typename Out::SpaceType;
  options.Check();
  if (features.NumRows() == 0) return out->Resize(0, 0);
  const int32 dim = features.NumCols(), reach = options.order * options.window;
  const Padded<Space> padded(features, starts, reach, reach);
  const auto contexts = ListIn(Space{}, padded.contexts);
  out->Resize(features.NumRows(), WidthFor(dim, options.order + 1), kUndefined);
  const int32 count = padded.rows.NumRows() - 2 * reach;
  out->ColRange(0, dim).CopyRows(padded.Rows(reach, count, dim), contexts);
  Dense<float, Space> slopes;
  std::vector<double> filter{1};
  for (int32 order = 1; order <= options.order; ++order) {
    filter = Differentiate(filter, options.window);
    slopes.Resize(count, dim, kSetZero, kStrideEqualNumCols);
    for (int32 j = 0; j < std::ssize(filter); ++j) {
      if (filter[j] == 0) continue;
      slopes.AddMat(static_cast<float>(filter[j]),
                    padded.Rows(reach - order * options.window + j, count, dim));
    }
    out->ColRange(order * dim, dim).CopyRows(slopes, contexts);
  }
}

template <class Out>
void SpliceFrames(const SpliceOptions& options,
                  const MatrixOps<float, typename Out::SpaceType>& features, Out* out,
                  const std::vector<int32>& starts) {
  using Space = typename Out::SpaceType;
  options.Check();
  if (features.NumRows() == 0) return out->Resize(0, 0);
  const auto [left, right] = options;
  const int32 width = WidthFor(features.NumCols(), left + 1 + right);
  const Padded<Space> padded(features, starts, left, right);
  out->Resize(features.NumRows(), width, kUndefined);
  out->CopyRows(padded.Rows(0, padded.rows.NumRows() - left - right, width),
                ListIn(Space{}, padded.contexts));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define DOPPIO_INSTANTIATE(Out, Space)                                                   \
  template void ComputeDeltas(const DeltaOptions&, const MatrixOps<float, Space>&, Out*, \
                              const std::vector<int32>&);                                \
  template void SpliceFrames(const SpliceOptions&, const MatrixOps<float, Space>&, Out*, \
                             const std::vector<int32>&);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(Matrix<float>, Host)
DOPPIO_INSTANTIATE(CuMatrix<float>, Device)
#undef DOPPIO_INSTANTIATE

}  // namespace doppio
