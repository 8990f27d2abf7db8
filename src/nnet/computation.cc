#include "doppio/nnet/computation.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "doppio/nnet/affine-components.h"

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
      const auto place =
          std::lower_bound(in_times.begin(), in_times.end(), out_times[t] + context[k]);
      for (int32 chunk = 0; chunk < chunks; ++chunk) {
        const size_t row = chunk * out_times.size() + t;
        by_row[row * context.size() + k] = by_offset[k * out_rows + row] =
            static_cast<int32>(chunk * std::ssize(in_times) + (place - in_times.begin()));
      }
    }
  }
  return {CuArray<int32>(by_row), CuArray<int32>(by_offset)};
}

}  // namespace

Computation::Computation(const Nnet& nnet, int32 chunks, int32 frames)
    : components_(nnet.Components()),
      row_maps_(components_.size()),
      values_(components_.size() + 1),
      derivs_(components_.size() + 1) {
  std::vector<int32> times(frames);
  std::iota(times.begin(), times.end(), 0);
  values_.back().Resize(CheckedRows(int64{chunks} * frames), nnet.OutputDim(), kUndefined);
  for (size_t i = components_.size(); i-- > 0;) {
    const std::vector<int32> context = components_[i]->Context();
    std::vector<int32> below = context.empty() ? times : TimesBelow(times, context);
    values_[i].Resize(CheckedRows(chunks * std::ssize(below)), components_[i]->InputDim(),
                      kUndefined);
    if (!context.empty()) row_maps_[i] = MapRows(chunks, below, times, context);
    times = std::move(below);
  }
  input_times_ = std::move(times);
}

void Computation::AppendInputRows(int32 frame, int32 begin, int32 end,
                                  std::vector<int32>* rows) const {
  for (const int32 time : input_times_) {
    rows->push_back(static_cast<int32>(std::clamp<int64>(int64{frame} + time, begin, end - 1)));
  }
}

const CuMatrix<float>& Computation::Forward(const CuMatrixBase<float>& features,
                                            const CuArrayBase<int32>& rows) {
  values_.front().CopyRows(features, rows);
  for (size_t i = 0; i < components_.size(); ++i) components_[i]->Propagate(ActivationsOf(i));
  return values_.back();
}

CuMatrix<float>& Computation::Deriv(size_t i) {
  derivs_.at(i).Resize(values_[i].NumRows(), values_[i].NumCols(), kUndefined);
  return derivs_[i];
}

void Computation::Backward(size_t lowest) {
  for (size_t i = components_.size(); i-- > lowest;) {
    components_[i]->Backprop(ActivationsOf(i), Deriv(i + 1), &Deriv(i));
  }
}

void Computation::BackwardAndUpdate() {
  bool have_derivs = false;
  for (size_t i = 0; i < components_.size(); ++i) {
    auto* trainable = dynamic_cast<TrainableComponent*>(components_[i].get());
    if (trainable == nullptr) continue;
    if (!std::exchange(have_derivs, true)) Backward(i + 1);
    trainable->Update(values_[i], &Deriv(i + 1));
  }
}

}  // namespace doppio::detail
