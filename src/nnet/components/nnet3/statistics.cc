#include "nnet/components/nnet3/statistics.h"

#include <algorithm>
#include <cmath>

#include "nnet/components/checks.h"
#include "nnet/graph/times.h"

namespace doppio::detail::nnet3 {

/// Windows move on with their outputs, so the outputs that read one row are a range too.
struct WindowSum::Ranges : NodeMemo {
  CuArray<Int32Pair> inputs;   ///< for each output
  CuArray<Int32Pair> outputs;  ///< for each input
  CuVector<float> counts;      ///< of each output's frames, from the forward pass
};

std::unique_ptr<NodeMemo> WindowSum::NewMemo(NnetMode mode, const std::vector<RowLabel>& in,
                                             const std::vector<RowLabel>& out) const {
  const PoolingWindow window = Pooling().value();
  const auto rows_before = [&](int32 sequence, int32 time) {
    const auto key = [](const RowLabel& label) { return std::pair(label.sequence, label.time); };
    return static_cast<int32>(std::ranges::lower_bound(in, std::pair(sequence, time), {}, key) -
                              in.begin());
  };
  std::vector<Int32Pair> inputs;
  inputs.reserve(out.size());
  for (const RowLabel& label : out) {
    const int32 base = RoundDown(label.time, window.period);
    inputs.push_back({rows_before(label.sequence, base + window.first),
                      rows_before(label.sequence, base + window.last + 1)});
  }
  auto ranges = std::make_unique<Ranges>();
  ranges->inputs = inputs;
  ranges->counts.Resize(ranges->inputs.Dim(), kUndefined);
  if (mode != NnetMode::kTraining) return ranges;
  std::vector<Int32Pair> outputs;
  const auto passed = [&](int32 row, int32 Int32Pair::*end) {
    return static_cast<int32>(std::ranges::upper_bound(inputs, row, {}, end) - inputs.begin());
  };
  outputs.reserve(in.size());
  for (int32 row = 0; row < std::ssize(in); ++row) {
    outputs.push_back({passed(row, &Int32Pair::second), passed(row, &Int32Pair::first)});
  }
  ranges->outputs = outputs;
  return ranges;
}

void WindowSum::SumForward(const Activations& data, const CuMatrixBase<float>& in,
                           CuMatrixBase<float>* sums) {
  sums->SetZero();
  sums->AddRowRanges(in, static_cast<Ranges*>(data.memo)->inputs);
}

void WindowSum::SumBackward(const Activations& data, const CuMatrixBase<float>& sums_deriv,
                            CuMatrixBase<float>* in_deriv) {
  in_deriv->SetZero();
  in_deriv->AddRowRanges(sums_deriv, static_cast<Ranges*>(data.memo)->outputs);
}

void WindowSum::VisitInput(Fields& fields) {
  fields("InputDim", &input_dim_, Fields::kRequired);
  fields("InputPeriod", &input_period_, Fields::kKey);
  CheckedInt("input-dim", input_dim_);
  CheckedInt("input-period", input_period_, 1, kMaxContext);
}

void StatisticsExtraction::Visit(Fields& fields) {
  VisitInput(fields);
  fields("OutputPeriod", &output_period_, Fields::kKey);
  fields("IncludeVarinance", &has_squares_, Fields::kKey, "include-variance");
  CheckedInt("output-period", output_period_, 1, kMaxContext);
  CheckMultiple("output-period", output_period_, "input-period", input_period_);
}

void StatisticsExtraction::Propagate(const Activations& data) const {
  const CuMatrix<float> terms(data.in.NumRows(), OutputDim(), kUndefined);
  terms.ColRange(0, 1).Set(1);
  terms.ColRange(1, input_dim_).CopyFromMat(data.in);
  if (has_squares_) {
    terms.ColRange(1 + input_dim_, input_dim_).AddMatMatElements(1, data.in, data.in, 0);
  }
  SumForward(data, terms, &data.out);
}

void StatisticsExtraction::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                    CuMatrixBase<float>* in_deriv) const {
  CuMatrix<float> terms(data.in.NumRows(), OutputDim(), kUndefined);
  SumBackward(data, out_deriv, &terms);
  in_deriv->CopyFromMat(terms.ColRange(1, input_dim_));
  if (has_squares_) {
    in_deriv->AddMatMatElements(2, data.in, terms.ColRange(1 + input_dim_, input_dim_), 1);
  }
}

void StatisticsPooling::Visit(Fields& fields) {
  VisitInput(fields);
  fields("LeftContext", &left_, Fields::kKey);
  fields("RightContext", &right_, Fields::kKey);
  fields("NumLogCountFeatures", &logs_, Fields::kKey);
  fields("OutputStddevs", &gives_deviations_, Fields::kKey);
  fields("VarianceFloor", &variance_floor_, Fields::kKey);
  CheckedInt("input-dim", input_dim_, 2);
  CheckedInt("num-log-count-features", logs_, 0);
  CheckedAmount("variance-floor", variance_floor_);
  for (const auto& [name, frames] : {std::pair("left-context", left_), {"right-context", right_}}) {
    if (CheckedInt(name, frames, 0) > 0) CheckMultiple(name, frames, "input-period", input_period_);
  }
  CheckedInt("the sum of left-context and right-context", left_ + right_, 1, 2 * kMaxDim);
  if (gives_deviations_) CheckMultiple("input-dim less the count", input_dim_ - 1, "two halves", 2);
}

void StatisticsPooling::Propagate(const Activations& data) const {
  const int32 width = input_dim_ - 1;
  CuVector<float>& counts = static_cast<Ranges*>(data.memo)->counts;
  CuMatrix<float> sums(data.out.NumRows(), input_dim_, kUndefined);
  SumForward(data, data.in, &sums);
  counts.CopyColFromMat(sums, 0);
  if (logs_ > 0) {
    data.out.ColRange(0, logs_).AddVecToCols(1, counts, 0);
    data.out.ColRange(0, logs_).ApplyLog();
  }
  CuSubMatrix<float> means = data.out.ColRange(logs_, width);
  means.CopyFromMat(sums.ColRange(1, width));
  means.DivRowsVec(counts);
  if (!gives_deviations_) return;
  CuSubMatrix<float> squares = means.ColRange(width / 2, width / 2);
  squares.AddMatMatElements(-1, means.ColRange(0, width / 2), means.ColRange(0, width / 2), 1);
  squares.ApplyFloor(variance_floor_);
  squares.ApplyPow(0.5F);
}

void StatisticsPooling::Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                 CuMatrixBase<float>* in_deriv) const {
  const int32 width = input_dim_ - 1, half = width / 2;
  const CuMatrix<float> sums_deriv(out_deriv.NumRows(), input_dim_);
  CuSubMatrix<float> deriv = sums_deriv.ColRange(1, width);
  deriv.CopyFromMat(out_deriv.ColRange(logs_, width));
  if (gives_deviations_) {
    const CuSubMatrix<float> deviations = data.out.ColRange(logs_ + half, half);
    CuMatrix<float> slopes(deviations);  // 0 at the floor, and else 1 / (2 deviation)
    slopes.Add(-1.0001F * std::sqrt(variance_floor_));
    slopes.ApplyHeaviside();
    slopes.Scale(0.5F);
    CuSubMatrix<float> by_squares = deriv.ColRange(half, half);
    by_squares.SetMatMatDivMat(by_squares, slopes, deviations);
    deriv.ColRange(0, half).AddMatMatElements(-2, data.out.ColRange(logs_, half), by_squares, 1);
  }
  deriv.DivRowsVec(static_cast<Ranges*>(data.memo)->counts);
  SumBackward(data, sums_deriv, in_deriv);
}

}  // namespace doppio::detail::nnet3
