// nnet-init, and the programs that copy and describe nets.

#include "base/text.h"
#include "doppio/base/log.h"
#include "doppio/base/random.h"
#include "doppio/nnet/acoustic-model.h"
#include "io/stream/input.h"
#include "kaldi/kaldi-commands.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"

namespace doppio::tools {
namespace {

using detail::NetParts;

struct NetOutputFlags {
  explicit NetOutputFlags(KaldiProgram& program, bool may_truncate = true) {
    program.Register("binary", &binary, "Write in binary");
    if (may_truncate) program.Register("truncate", &truncate, "Keep only the first components");
  }

  void Truncate(Nnet* nnet) const {
    if (truncate >= 0)
      detail::WithLocation("--truncate", [&] { detail::Truncate(truncate, nnet); });
  }

  bool binary = true;
  int32 truncate = -1;
};

/// A number for each trained component, between colons.
std::vector<float> NumbersByLayer(const char* flag, const std::string& text, const Nnet& nnet) {
  std::vector<float> numbers;
  for (const std::string_view word : detail::Split(text, ":")) {
    numbers.push_back(detail::WithLocation(flag, [&] { return detail::ToNumber<float>(word); }));
  }
  if (text.empty() || numbers.size() == NetParts::Trainable(nnet).size()) return numbers;
  detail::Fail("{}: has {} numbers for {} trained components", flag, numbers.size(),
               NetParts::Trainable(nnet).size());
}

void RegisterRateScales(KaldiProgram& program, std::string* scales) {
  program.Register("learning-rate-scales", scales,
                   "Factors by type, such as AffineComponent=0.1:AffineComponentPreconditioned=2");
}

void ScaleRatesByType(const std::string& text, const Nnet& nnet) {
  for (const std::string_view word : detail::Split(text, ":")) {
    const size_t equals = word.find('=');
    const auto scale = detail::ParseNumber<float>(word.substr(equals + 1));
    if (equals == std::string_view::npos || !scale) {
      detail::Fail("--learning-rate-scales: expected type=factor but found {}",
                   detail::Quote(word));
    }
    bool found = false;
    for (detail::TrainableComponent* layer : NetParts::Trainable(nnet)) {
      if (layer->Type() != word.substr(0, equals)) continue;
      layer->Update().learning_rate *= *scale;
      found = true;
    }
    if (!found) detail::Warn(fmt::format("the net trains no {}", word.substr(0, equals)));
  }
}

struct RateFlags {
  explicit RateFlags(KaldiProgram& program) {
    program.Register("learning-rate-factor", &factor, "Multiply all learning rates by this");
    program.Register("learning-rate", &rate, "Then set them all to this, unless it is negative");
    program.Register("learning-rates", &rates, "Then set each: one for each layer, between colons");
    RegisterRateScales(program, &scales);
  }

  void Apply(const Nnet& nnet) const {
    const std::vector<float> each = NumbersByLayer("--learning-rates", rates, nnet);
    for (size_t i = 0; detail::TrainableComponent * layer : NetParts::Trainable(nnet)) {
      const float common = rate >= 0 ? rate : factor * layer->Update().learning_rate;
      layer->Update().learning_rate = each.empty() ? common : each[i++];
    }
    ScaleRatesByType(scales, nnet);
  }

  float factor = 1;
  float rate = -1;
  std::string rates;
  std::string scales;
};

struct EditFlags {
  explicit EditFlags(KaldiProgram& program) {
    program.Register("scales", &scales, "Multiply each layer's weights: factors between colons");
    program.Register("remove-dropout", &remove_dropout, "Take out the dropout components");
    program.Register("dropout-scale", &dropout_scale, "Set their scale, unless this is -1");
    program.Register("remove-preconditioning", &remove_preconditioning,
                     "Make every trained component an AffineComponent");
    program.Register("collapse", &collapse, "Merge adjacent affine components");
    program.Register("match-updatableness", &alike_only, "Merge no fixed one with a trained one");
  }

  void Apply(Nnet* nnet) const {
    const std::vector<float> factors = NumbersByLayer("--scales", scales, *nnet);
    for (size_t i = 0; i < factors.size(); ++i)
      NetParts::Trainable(*nnet)[i]->Params().Scale(factors[i]);
    if (remove_dropout) detail::RemoveDropout(nnet);
    for (const auto& component : NetParts::All(*nnet)) {
      auto* dropout = detail::As<detail::DropoutComponent>(component);
      if (dropout != nullptr && dropout_scale != -1) dropout->SetScale(dropout_scale);
    }
    if (remove_preconditioning) detail::RemovePreconditioning(nnet);
    if (collapse) detail::Collapse(alike_only, nnet);
  }

  std::string scales;
  bool remove_dropout = false;
  float dropout_scale = -1;
  bool remove_preconditioning = false;
  bool collapse = false;
  bool alike_only = true;
};

}  // namespace

int NnetInit(KaldiProgram& program) {
  NetOutputFlags output(program, /*may_truncate=*/false);
  int32 srand = 0;
  program.Register("srand", &srand, "The seed of the weights");
  program.Start();
  SeedRandom(srand);
  detail::Input config(detail::ParseInputName(program.GetArg(1), program.AllowedPipes()));
  const Nnet nnet = Nnet::FromConfig(config.Stream(), config.Name());
  if (nnet.Format() != NnetFormat::kNnet2)
    detail::Fail("{}: is a config for nnet3-init", config.Name());
  WriteObject(program.GetArg(2), nnet, output.binary, program.AllowedPipes());
  return 0;
}

int RawNnetCopy(KaldiProgram& program) {
  NetOutputFlags output(program);
  std::string scales;
  RegisterRateScales(program, &scales);
  program.Start();
  auto nnet = ReadNet(program, program.GetArg(1));
  output.Truncate(&nnet);
  ScaleRatesByType(scales, nnet);
  WriteObject(program.GetArg(2), nnet, output.binary, program.AllowedPipes());
  return 0;
}

int NnetToRawNnet(KaldiProgram& program) {
  NetOutputFlags output(program);
  program.Start();
  Nnet nnet = ReadAcousticModel(program, program.GetArg(1)).nnet;
  output.Truncate(&nnet);
  WriteObject(program.GetArg(2), nnet, output.binary, program.AllowedPipes());
  return 0;
}

int NnetAmCopy(KaldiProgram& program) {
  NetOutputFlags output(program);
  RateFlags rates(program);
  EditFlags edits(program);
  std::string stats_from;
  program.Register("stats-from", &stats_from, "Take the nonlinearities' sums from this model");
  program.Start();
  AcousticModel model = ReadAcousticModel(program, program.GetArg(1));
  rates.Apply(model.nnet);
  output.Truncate(&model.nnet);
  if (output.truncate >= 0 && model.priors.Dim() != model.nnet.OutputDim()) model.priors.Resize(0);
  edits.Apply(&model.nnet);
  if (!stats_from.empty()) {
    const Nnet other = ReadAcousticModel(program, stats_from).nnet;
    detail::WithLocation(stats_from, [&] { detail::CopyStatistics(&other, &model.nnet); });
  }
  WriteObject(program.GetArg(2), model, output.binary, program.AllowedPipes());
  return 0;
}

int RawNnetInfo(KaldiProgram& program) {
  program.Start();
  program.WriteText("-", ReadNet(program, program.GetArg(1)).Info());
  return 0;
}

int NnetAmInfo(KaldiProgram& program) {
  bool only_rates = false;
  program.Register("print-learning-rates", &only_rates, "Print only those, between colons");
  program.Start();
  const AcousticModel model = ReadAcousticModel(program, program.GetArg(1));
  std::string rates;
  for (const detail::TrainableComponent* layer : NetParts::Trainable(model.nnet)) {
    rates += fmt::format("{}{:g}", rates.empty() ? "" : ":", layer->Update().learning_rate);
  }
  program.WriteText("-", only_rates ? rates + "\n" : model.Info());
  return 0;
}

}  // namespace doppio::tools
