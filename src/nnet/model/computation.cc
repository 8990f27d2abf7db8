#include "nnet/model/computation.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "kernels/blocks.h"
#include "kernels/training/minibatch.h"
#include "nnet/components/affine-components.h"
#include "nnet/components/simple-components.h"
#include "nnet/model/net-parts.h"

namespace doppio::detail {
namespace {

int32 CheckedRows(int64 rows) {
  return CheckedInt("the number of rows in a minibatch, with context,", rows, 1,
                    std::numeric_limits<int32>::max());
}

/// The sorted times at which the input is needed.
std::vector<int32> TimesBelow(const std::vector<int32>& times, const std::vector<int32>& context) {
  const int32 first = times.front() + context.front();
  std::vector<bool> needed(times.back() + context.back() - first + 1);
  for (const int32 time : times) {
    for (const int32 offset : context) needed[time + offset - first] = true;
  }
  std::vector<int32> below;
  for (int32 i = 0; i < std::ssize(needed); ++i) {
    if (needed[i]) below.push_back(first + i);
  }
  return below;
}

RowMap MapRows(int32 chunks, const std::vector<int32>& in_times,
               const std::vector<int32>& out_times, const std::vector<int32>& context) {
  const int64 out_rows = chunks * std::ssize(out_times);
  std::vector<int32> by_row(CheckedRows(out_rows * std::ssize(context)));
  std::vector<int32> by_offset(by_row.size());
  for (size_t t = 0; t < out_times.size(); ++t) {
    for (size_t k = 0; k < context.size(); ++k) {
      const auto found =
          std::lower_bound(in_times.begin(), in_times.end(), out_times[t] + context[k]);
      for (int32 chunk = 0; chunk < chunks; ++chunk) {
        const size_t row = chunk * out_times.size() + t;
        by_row[row * context.size() + k] = by_offset[k * out_rows + row] =
            static_cast<int32>(chunk * std::ssize(in_times) + (found - in_times.begin()));
      }
    }
  }
  return {CuArray<int32>(by_row), CuArray<int32>(by_offset)};
}

}  // namespace

Computation::Computation(const Nnet& nnet, int32 chunks, int32 frames, size_t lowest)
    : components_(NetParts::All(nnet)),
      lowest_(lowest),
      taken_(chunks, kUndefined),
      row_maps_(components_.size()),
      values_(components_.size() + 1),
      derivs_(components_.size() + 1) {
  std::vector<int32> times(frames);
  std::iota(times.begin(), times.end(), 0);
  values_.back().Resize(CheckedRows(int64{chunks} * frames), nnet.OutputDim(), kUndefined);
  for (size_t i = components_.size(); i-- > 0;) {
    const std::vector<int32> context = components_[i]->Context();
    std::vector<int32> below = context.empty() ? times : TimesBelow(times, context);
    const int32 rows = CheckedRows(chunks * std::ssize(below));
    const int32 dim = components_[i]->InputDim();
    if (As<FixedAffineComponent>(components_[i]) != nullptr) {
      values_[i].Resize(rows, ExtendedDim(dim));
      values_[i].ColRange(dim, 1).Set(1);
    } else {
      values_[i].Resize(rows, dim, kUndefined);
    }
    if (!context.empty()) row_maps_[i] = MapRows(chunks, below, times, context);
    times = std::move(below);
  }
  for (int32& time : times) time += nnet.LeftContext();
  input_rows_ = times;
  for (size_t i = lowest; i < derivs_.size(); ++i) {
    derivs_[i].Resize(Value(i).NumRows(), Value(i).NumCols(), kUndefined);
  }
}

CuSubMatrix<float> Computation::Value(size_t i) const {
  const CuMatrix<float>& all = values_.at(i);
  return all.ColRange(0, i < components_.size() ? components_[i]->InputDim() : all.NumCols());
}

void Computation::Gather(const MinibatchCursor* cursor) {
  const View<float> input = Value(0).View();
  kernels::ForEachBlock(
      Device{},
      kernels::GatherExamples{cursor, input_rows_.Data(), input_rows_.Dim(), input, taken_.Data()},
      {taken_.Dim(), input.shape.cols});
}

bool Computation::IsPair(size_t i) const {
  const auto* pnorm = As<PnormComponent>(components_[i]);
  return pnorm != nullptr && pnorm->P() == 2 && i + 1 < components_.size() &&
         components_[i + 1]->Type() == NormalizeComponent::kType;
}

void Computation::Forward(size_t end, const Visit& before) {
  for (size_t i = 0; i < end; ++i) {
    if (before) before(i);
    CuSubMatrix<float> out = Value(i + 1);
    if (IsPair(i) && i + 1 < end) {
      const View<float> x = Value(i).View();
      kernels::ForEachBlock(
          Device{}, kernels::PnormAndNormalize{x, out.View(), Value(i + 2).View()}, x.shape);
      ++i;
    } else {
      components_[i]->Propagate({row_maps_[i], values_[i], out});
    }
  }
}

void Computation::Backward(size_t end, const Visit& after) {
  for (size_t i = end; i-- > lowest_;) {
    if (i > lowest_ && IsPair(i - 1)) {
      const View<float> x = Value(--i).View();
      const View<float> norms = Value(i + 1).View();
      kernels::ForEachBlock(
          Device{},
          kernels::DiffPnormAndNormalize{x, norms, Deriv(i + 2).View(), Deriv(i + 1).View(),
                                         Deriv(i).View(), Divider(x.shape.cols / norms.shape.cols)},
          x.shape);
    } else {
      CuSubMatrix<float> out = Value(i + 1);
      components_[i]->Backprop({row_maps_[i], values_[i], out}, Deriv(i + 1), &Deriv(i));
    }
    if (after) after(i);
  }
}

}  // namespace doppio::detail
