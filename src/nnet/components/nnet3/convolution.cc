#include "nnet/components/nnet3/convolution.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet3/packed.h"

namespace doppio::detail::nnet3 {
namespace {

/// Numbers the distinct values of one member of the pairs, in rising order.
std::map<int32, int32> Numbered(const Pairs& pairs, int32 Pairs::value_type::*member) {
  std::map<int32, int32> numbers;
  for (const auto& pair : pairs) numbers[pair.*member];
  for (int32 next = 0; auto& entry : numbers) entry.second = next++;
  return numbers;
}

}  // namespace

void TimeHeightConvolution::TakeOffsets(ConfigLine* config) {
  if (config->Has("offsets")) {
    const std::string text = config->TakeText("offsets");
    for (const std::string_view pair : Split(text, ";")) {
      const std::vector<std::string_view> both = Split(pair, ", ");
      if (both.size() != 2) Fail("offsets: expected time,height but found {}", Quote(pair));
      offsets_.emplace_back(ToNumber<int32>(both[0]), ToNumber<int32>(both[1]));
    }
  } else {
    const std::vector<int32> times = config->TakeInts("time-offsets");
    const std::vector<int32> heights = config->TakeInts("height-offsets");
    CheckedInt("the number of offsets", std::ssize(times) * std::ssize(heights));
    for (const int32 time : times) {
      for (const int32 height : heights) offsets_.emplace_back(time, height);
    }
  }
  std::ranges::sort(offsets_);
  if (config->Has("required-time-offsets")) {
    required_ = config->TakeInts("required-time-offsets");
    std::ranges::sort(required_);
  } else {
    for (const auto& time : Numbered(offsets_, &Pairs::value_type::first)) {
      required_.push_back(time.first);
    }
  }
}

void TimeHeightConvolution::CheckGeometry() const {
  constexpr int64 kMostColumns = int64{1} << 24;
  const int64 count = CheckedInt("the number of offsets", std::ssize(offsets_));
  const int64 filters = CheckedInt("num-filters-in", filters_in_);
  CheckedInt("the input's width", filters * CheckedInt("height-in", height_in_));
  CheckedInt("the output's width", int64{CheckedInt("num-filters-out", filters_out_)} *
                                       CheckedInt("height-out", height_out_));
  CheckedInt("height-subsample-out", subsampling_, 1, kMaxContext);
  CheckWeightsSize(count * filters, filters_out_);
  const auto times = Numbered(offsets_, &Pairs::value_type::first);
  const int64 grid = std::ssize(times) * std::ssize(Numbered(offsets_, &Pairs::value_type::second));
  for (const auto& [time, height] : offsets_) {
    CheckedInt("a time offset", time, -kMaxContext, kMaxContext);
    CheckedInt("a height offset", height, -kMaxContext, kMaxContext);
  }
  CheckedInt("the width of a frame's patches", grid * filters * std::max(height_in_, height_out_),
             1, kMostColumns);
  if (std::ranges::adjacent_find(offsets_, std::greater_equal()) != offsets_.end()) {
    Fail("the offsets must be sorted, and none may be given twice");
  }
  CheckedInt("the number of required time offsets", std::ssize(required_));
  for (const int32 time : required_) {
    if (!times.contains(time)) Fail("the required time offset {} is not among the offsets", time);
  }
}

void TimeHeightConvolution::VisitGeometry(Fields& fields) {
  fields.Token("Model");
  fields.Token("ConvolutionModel");
  fields("NumFiltersIn", &filters_in_, Fields::kRequired);
  fields("NumFiltersOut", &filters_out_, Fields::kRequired);
  fields("HeightIn", &height_in_, Fields::kRequired);
  fields("HeightOut", &height_out_, Fields::kRequired);
  fields("HeightSubsampleOut", &subsampling_, Fields::kKey);
  fields("Offsets", &offsets_, Fields::kStored);
  fields("RequiredTimeOffsets", &required_, Fields::kStored);
  fields.Token("/ConvolutionModel");
  if (ConfigLine* config = fields.Config()) TakeOffsets(config);
  CheckGeometry();
}

void TimeHeightConvolution::Draw(ConfigLine* config) {
  const float stddev =
      config->TakeFloat("param-stddev", 1 / std::sqrt(static_cast<float>(PatchDim())));
  const bool is_unit = config->TakeBool("init-unit", false);
  params_ = DrawAffine(PatchDim(), filters_out_, is_unit ? 0 : stddev,
                       config->TakeFloat("bias-stddev", 0));
  natural_.TakeRanks(config, filters_out_, PatchDim() + 1, /*most_in=*/80);
  if (!is_unit) return;
  const auto centre = std::ranges::find(offsets_, std::pair(0, 0));
  if (centre == offsets_.end() || filters_in_ != filters_out_) {
    Fail("init-unit needs the offset 0,0, and as many filters out as in");
  }
  params_.RowRange(static_cast<int32>(centre - offsets_.begin()) * filters_in_, filters_in_)
      .AddToDiag(1);
}

void TimeHeightConvolution::Visit(Fields& fields) {
  fields.Update(&Update(), &is_gradient_);
  VisitGeometry(fields);
  Matrix<float> weights;
  Vector<float> bias;
  if (fields.IsWriting()) {
    weights = Matrix<float>(params_.RowRange(0, PatchDim()), kTrans);
    bias = Vector<float>(params_.Row(PatchDim()));
  }
  fields("LinearParams", &weights, Fields::kStored);
  fields("BiasParams", &bias, Fields::kStored);
  fields("MaxMemoryMb", &max_memory_, Fields::kKey);
  fields("UseNaturalGradient", &natural_.used, Fields::kKey);
  fields("NumMinibatchesHistory", &minibatches_history_, Fields::kKey);
  natural_.VisitAlphas(fields);
  natural_.VisitRanks(fields);
  if (fields.IsWriting()) return;
  if (ConfigLine* config = fields.Config()) {
    Draw(config);
  } else if (weights.NumRows() == filters_out_ && weights.NumCols() == PatchDim()) {
    params_ = JoinAffine(weights, bias);
  } else {
    Fail("the weights are {}x{}, but the filters and offsets need {}x{}", weights.NumRows(),
         weights.NumCols(), filters_out_, PatchDim());
  }
  MapColumns();
}

void TimeHeightConvolution::MapColumns() {
  const auto taps = Numbered(offsets_, &Pairs::value_type::first);
  const auto shifts = Numbered(offsets_, &Pairs::value_type::second);
  const size_t tap_columns = taps.size() * InputDim();
  std::vector<int32> sources, targets(shifts.size() * tap_columns, -1);
  for (int32 out = 0; out < height_out_; ++out) {
    for (const auto& [time, shift] : offsets_) {
      const int32 height = out * subsampling_ + shift;
      const bool exists = height >= 0 && height < height_in_;
      for (int32 f = 0; f < filters_in_; ++f) {
        const int32 source = exists ? taps.at(time) * InputDim() + height * filters_in_ + f : -1;
        if (exists) targets[shifts.at(shift) * tap_columns + source] = std::ssize(sources);
        sources.push_back(source);
      }
    }
  }
  sources_ = sources;
  targets_ = targets;
}

std::vector<Tap> TimeHeightConvolution::Taps() const {
  std::vector<Tap> taps;
  for (const auto& time : Numbered(offsets_, &Pairs::value_type::first)) {
    taps.push_back({time.first, std::ranges::count(required_, time.first) > 0});
  }
  return taps;
}

template <class Visitor>
void TimeHeightConvolution::ForEachRun(int32 rows, Visitor visit) const {
  const int32 most = std::max((OnGpu(Device{}) ? 1 << 25 : 1 << 20) / sources_.Dim(), 1);
  for (int32 first = 0; first < rows; first += most) visit(first, std::min(most, rows - first));
}

void TimeHeightConvolution::Propagate(const Activations& data) const {
  ForEachRun(data.in.NumRows(), [&](int32 first, int32 count) {
    Packed patches(count, sources_.Dim());
    patches.CopyCols(data.in.RowRange(first, count), sources_);
    const Packed out(count, OutputDim());
    CuSubMatrix<float> heights = out.Cut(height_out_);
    heights.CopyRowsFromVec(params_.Row(PatchDim()));
    heights.AddMatMat(1, patches.Cut(height_out_), kNoTrans, params_.RowRange(0, PatchDim()),
                      kNoTrans, 1);
    data.out.RowRange(first, count).CopyFromMat(out);
  });
}

void TimeHeightConvolution::Backprop(const Activations& /*data*/,
                                     const CuMatrixBase<float>& out_deriv,
                                     CuMatrixBase<float>* in_deriv) const {
  const int32 width = in_deriv->NumCols();
  in_deriv->SetZero();
  ForEachRun(out_deriv.NumRows(), [&](int32 first, int32 count) {
    const Packed patches(count, sources_.Dim());
    patches.Cut(height_out_)
        .AddMatMat(1, Packed(out_deriv.RowRange(first, count)).Cut(height_out_), kNoTrans,
                   params_.RowRange(0, PatchDim()), kTrans, 0);
    for (int32 at = 0; at < targets_.Dim(); at += width) {
      in_deriv->RowRange(first, count).AddCols(patches, CuSubArray<int32>(targets_, at, width));
    }
  });
}

void TimeHeightConvolution::Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                                     CuMatrixBase<float>* gradient) const {
  ForEachRun(out_deriv.NumRows(), [&](int32 first, int32 count) {
    Packed patches(count, sources_.Dim());
    patches.CopyCols(data.in.RowRange(first, count), sources_);
    const Packed deriv(out_deriv.RowRange(first, count));
    const float beta = first == 0 ? 0 : 1;
    gradient->RowRange(0, PatchDim())
        .AddMatMat(1, patches.Cut(height_out_), kTrans, deriv.Cut(height_out_), kNoTrans, beta);
    gradient->Row(PatchDim()).AddRowSumMat(1, deriv.Cut(height_out_), beta);
  });
}

}  // namespace doppio::detail::nnet3
