#include "doppio/matrix/ctc.h"

#include <algorithm>
#include <numeric>

#include "doppio/matrix/vector.h"
#include "kernels/executor.h"
#include "matrix/bodies.h"
#include "matrix/dense/ctc-targets.h"

namespace doppio {
namespace detail {

void CtcTargets::Add(int32 first_row, int32 frames, std::span<const int32> ids) {
  if (labels.size() + ids.size() > INT32_MAX) Fail("a batch of CTC has over 2^31 labels");
  const auto first = static_cast<int32>(labels.size()), count = static_cast<int32>(ids.size());
  sequences.push_back({cells, first_row, frames, first, count});
  cells += kernels::CtcSequence::Cells(frames, count);
  most_labels = std::max(most_labels, count);
  for (int32 i = 0; i < count; ++i) {
    const int32 last = std::exchange(last_seen_[ids[i]], first + i);
    if (last >= first) labels[last].next = i;
    labels.push_back({ids[i], -1, last < first});
  }
}

int64 LeastCtcFrames(std::span<const int32> ids) {
  int64 frames = std::ssize(ids);
  for (size_t i = 1; i < ids.size(); ++i) frames += ids[i] == ids[i - 1] ? 1 : 0;
  return frames;
}

}  // namespace detail

namespace {

/// The frames that each sequence has rows for, or with no padding those of the longest.
int32 FramesOfBatch(int32 rows, const std::vector<int32>& frames, CtcOptions::Layout layout) {
  const auto [least, most] = std::ranges::minmax(frames);
  if (least < 0) Fail("CtcLoss: a sequence has {} frames", least);
  const int64 count = std::ssize(frames);
  if (layout != CtcOptions::kEndToEnd) {
    if (rows % count == 0 && most <= rows / count) return static_cast<int32>(rows / count);
    Fail("CtcLoss: {} rows are not {} padded sequences of up to {} frames", rows, count, most);
  }
  const int64 total = std::reduce(frames.begin(), frames.end(), int64{0});
  if (total != rows)
    Fail("CtcLoss: the sequences have {} frames, but there are {} rows", total, rows);
  if (count * most > INT32_MAX) {
    Fail("CtcLoss: {} sequences of up to {} frames are too many for one call", count, most);
  }
  return most;
}

detail::CtcTargets CheckedTargets(int32 classes, int32 room, const std::vector<int32>& frames,
                                  const std::vector<std::vector<int32>>& labels,
                                  const CtcOptions& options) {
  constexpr size_t kMostLabels = size_t{1} << 24;
  if (options.blank < 0 || options.blank >= classes) {
    Fail("CtcLoss: the blank is {}, but there are {} classes", options.blank, classes);
  }
  detail::CtcTargets targets(classes);
  for (int32 n = 0, row = 0; n < std::ssize(frames); ++n) {
    if (labels[n].size() > kMostLabels) Fail("CtcLoss: sequence {} has over 2^24 labels", n);
    for (const int32 id : labels[n]) {
      if (id >= 0 && id < classes && id != options.blank) continue;
      Fail("CtcLoss: sequence {} has the label {}, but the classes are 0 to {} and the blank is {}",
           n, id, classes - 1, options.blank);
    }
    targets.Add(row, frames[n], labels[n]);
    row += options.layout == CtcOptions::kEndToEnd       ? frames[n]
           : options.layout == CtcOptions::kPaddedByTime ? 1
                                                         : room;
  }
  return targets;
}

}  // namespace

template <class Real, class Space>
void CtcLoss(const MatrixOps<Real, Space>& scores, const std::vector<int32>& frames,
             const std::vector<std::vector<int32>>& labels, VectorOps<Real, Space>* losses,
             Given<MatrixOps<Real, Space>>* gradient, const CtcOptions& options) {
  CheckSameDim(__func__, "labels", std::ssize(labels), std::ssize(frames));
  CheckSameDim(__func__, "losses", losses->Dim(), std::ssize(frames));
  if (gradient != nullptr) DOPPIO_CHECK_SAME_SHAPE(scores, *gradient);
  if (frames.empty()) {
    DOPPIO_CHECK(scores.NumRows() == 0, "there are {} rows, but no sequence", scores.NumRows());
    return;
  }
  const int32 room = FramesOfBatch(scores.NumRows(), frames, options.layout);
  if (room == 0) {  // An empty matrix does not tell the number of classes.
    Vector<Real> all(losses->Dim());
    for (int32 n = 0; n < all.Dim(); ++n) all(n) = labels[n].empty() ? 0 : math::kInfinity<Real>;
    return losses->CopyFromVec(all);
  }
  const detail::CtcTargets targets =
      CheckedTargets(scores.NumCols(), room, frames, labels, options);
  const Executor executor(Space{});
  const auto sequences = executor.Upload(targets.sequences);
  const auto ids = executor.Upload(targets.labels);
  const auto cells = executor.Allocate<kernels::Probability<Real>>(targets.cells);
  const View<Real> out = gradient != nullptr ? gradient->View() : View<Real>{};
  Snapshots snapshots(Space{});
  const View<Real> in = snapshots.ApartOrSame(out, scores.View());
  const kernels::CtcBatch<Real> batch{
      snapshots.Apart(losses->View(), in),
      options.layout == CtcOptions::kPaddedByTime ? losses->Dim() : 1,
      options.blank,
      sequences.Data(),
      ids.Data(),
      {losses->Dim(), room},
      targets.most_labels,
      cells.Data()};
  kernels::QueueCtc(Space{}, batch, losses->Data(), Real{1},
                    options.layout != CtcOptions::kEndToEnd, out);
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                  \
  template void CtcLoss(const MatrixOps<Real, Space>&, const std::vector<int32>&,        \
                        const std::vector<std::vector<int32>>&, VectorOps<Real, Space>*, \
                        MatrixOps<Real, Space>*, const CtcOptions&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
