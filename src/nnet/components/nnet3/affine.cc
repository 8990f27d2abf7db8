#include "nnet/components/nnet3/affine.h"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/check.h"
#include "nnet/components/checks.h"

namespace doppio::detail::nnet3 {

void NaturalGradientOptions::TakeRanks(ConfigLine* config, int32 rows, int32 cols, int32 most_in) {
  rank_in = config->TakeInt("rank-in", std::min(most_in, (cols + 1) / 2));
  rank_out = config->TakeInt("rank-out", std::min(80, (rows + 1) / 2));
}

void NaturalGradientOptions::VisitAlphas(Fields& fields) {
  fields("AlphaInOut", &alpha_in, Fields::kKey, "alpha-in");
  fields.Bare(&alpha_out);
  if (ConfigLine* config = fields.Config()) alpha_out = config->TakeFloat("alpha-out", alpha_out);
}

void NaturalGradientOptions::VisitRanks(Fields& fields) {
  fields("RankInOut", &rank_in, Fields::kStored);
  fields.Bare(&rank_out);
}

void FixedAffine::VisitStoredParams(Fields& fields, bool may_lack_bias) {
  Matrix<float> weights;
  Vector<float> bias;
  if (fields.IsWriting()) weights = Matrix<float>(Weights(), kTrans);
  if (fields.IsWriting() && HasBias()) bias = Vector<float>(Bias());
  fields("LinearParams", &weights, Fields::kStored);
  fields("BiasParams", &bias, Fields::kStored);
  if (fields.File() != nullptr) SetParams(JoinAffine(weights, bias, may_lack_bias), bias.Dim() > 0);
}

void FixedAffine::Visit(Fields& fields) {
  VisitStoredParams(fields);
  ConfigLine* config = fields.Config();
  if (config == nullptr) return;
  if (config->Has("matrix")) return SetParams(TakeAffine(config));
  const int32 inputs = config->TakeInt("input-dim");
  SetParams(DrawAffine(inputs, config->TakeInt("output-dim"), 1, 1));
}

void Affine::Draw(ConfigLine* config, BiasKeys bias, int64 taps) {
  const int32 inputs = CheckedInt("input-dim", taps * config->TakeInt("input-dim"));
  const int32 outputs = config->TakeInt("output-dim");
  const float weight_stddev =
      config->TakeFloat("param-stddev", 1 / std::sqrt(static_cast<float>(inputs)));
  const float bias_stddev = bias == kNoBias ? 0 : config->TakeFloat("bias-stddev", 1);
  const float bias_mean = bias == kStddevAndMean ? config->TakeFloat("bias-mean", 0) : 0;
  SetParams(DrawAffine(inputs, outputs, weight_stddev, bias_stddev, bias_mean), bias != kNoBias);
}

void Affine::DrawOrRead(ConfigLine* config, BiasKeys bias) {
  if (!config->Has("matrix")) return Draw(config, bias);
  SetParams(TakeAffine(config, bias != kNoBias), bias != kNoBias);
}

void Affine::VisitSharedAlpha(Fields& fields) {
  fields("Alpha", &natural_.alpha_in, Fields::kKey);
  if (!fields.IsWriting()) natural_.alpha_out = natural_.alpha_in;
}

std::string Affine::Info() const {
  std::string info =
      fmt::format("{}, learning-rate={:g}", AffineMap::Info(), Update().learning_rate);
  if (constraint_ != 0) info += fmt::format(", orthonormal-constraint={:g}", constraint_);
  if (!natural_.used) return info;
  return fmt::format("{}, rank-in={}, rank-out={}", info, natural_.rank_in, natural_.rank_out);
}

void Affine::Visit(Fields& fields) {
  if (!fields.IsWriting()) natural_.used = false;
  fields.Update(&Update(), &is_gradient_);
  VisitStoredParams(fields);
  if (fields.File() != nullptr) fields("IsGradient", &is_gradient_, Fields::kNewer);
  fields.Unless("OrthonormalConstraint", &constraint_, 0.0F);
  if (ConfigLine* config = fields.Config()) DrawOrRead(config, kStddev);
}

void NaturalGradientAffine::Visit(Fields& fields) {
  fields.Update(&Update(), &is_gradient_);
  VisitStoredParams(fields);
  fields("RankIn", &natural_.rank_in, Fields::kStored);
  fields("RankOut", &natural_.rank_out, Fields::kStored);
  fields.Unless("OrthonormalConstraint", &constraint_, 0.0F);
  fields("UpdatePeriod", &natural_.period, Fields::kKey);
  fields("NumSamplesHistory", &natural_.history, Fields::kKey);
  VisitSharedAlpha(fields);
  if (FieldReader* older = fields.File()) {
    older->FieldOr("<MaxChangePerSample>", 0.0F);
    fields("IsGradient", &is_gradient_, Fields::kNewer);
    for (const char* token : {"<UpdateCount>", "<ActiveScalingCount>", "<MaxChangeScaleStats>"}) {
      older->FieldOr(token, 0.0);
    }
  }
  if (ConfigLine* config = fields.Config()) {
    DrawOrRead(config, kStddevAndMean);
    natural_.TakeRanks(config, OutputDim(), InputDim());
  }
}

void Linear::Visit(Fields& fields) {
  fields.Update(&Update(), &is_gradient_);
  Matrix<float> weights;
  if (fields.IsWriting()) weights = Matrix<float>(Weights(), kTrans);
  fields("Params", &weights, Fields::kStored);
  if (fields.File() != nullptr) SetParams(JoinAffine(weights, {}, true), /*has_bias=*/false);
  fields.Unless("OrthonormalConstraint", &constraint_, 0.0F);
  fields("UseNaturalGradient", &natural_.used, Fields::kKey);
  natural_.VisitRanks(fields);
  VisitSharedAlpha(fields);
  fields("NumSamplesHistory", &natural_.history, Fields::kKey);
  fields("UpdatePeriod", &natural_.period, Fields::kKey);
  if (ConfigLine* config = fields.Config()) {
    DrawOrRead(config, kNoBias);
    natural_.TakeRanks(config, OutputDim(), InputDim());
  }
}

void Tdnn::Visit(Fields& fields) {
  fields.Update(&Update(), &is_gradient_);
  fields("TimeOffsets", &offsets_, Fields::kRequired);
  const int32 taps = CheckedInt("the number of time offsets", std::ssize(offsets_));
  for (const int32 offset : offsets_)
    CheckedInt("a time offset", offset, -kMaxContext, kMaxContext);
  if (std::set(offsets_.begin(), offsets_.end()).size() < offsets_.size()) {
    Fail("a time offset is given twice");
  }
  VisitStoredParams(fields, /*may_lack_bias=*/true);
  fields("OrthonormalConstraint", &constraint_, Fields::kKey);
  fields("UseNaturalGradient", &natural_.used, Fields::kKey);
  fields("NumSamplesHistory", &natural_.history, Fields::kKey);
  if (fields.File() != nullptr && fields.File()->Accept("<Alpha>")) {
    natural_.alpha_in = natural_.alpha_out = fields.File()->Value<float>();
  } else {
    natural_.VisitAlphas(fields);
  }
  natural_.VisitRanks(fields);
  if (ConfigLine* config = fields.Config()) {
    Draw(config, kStddevAndMean, taps);
    if (!config->TakeBool("use-bias", true)) SetParams(CuMatrix<float>(Params()), false);
    natural_.TakeRanks(config, OutputDim(), Weights().NumRows());
  }
  CheckMultiple("the weights' width", Weights().NumRows(), "the number of time offsets", taps);
}

std::vector<Tap> Tdnn::Taps() const {
  std::vector<Tap> taps;
  taps.reserve(offsets_.size());
  for (const int32 offset : offsets_) taps.push_back({offset});
  return taps;
}

std::string Tdnn::Info() const {
  return fmt::format("{}, time-offsets={}", Affine::Info(), fmt::join(offsets_, ","));
}

}  // namespace doppio::detail::nnet3
