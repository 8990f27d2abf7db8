#include "nnet/ctc/ctc-recipe.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/check.h"
#include "nnet/components/affine-map.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet3/affine.h"
#include "nnet/data/speech.h"
#include "nnet/model/net-parts.h"
#include "nnet/train/frame-targets.h"

namespace doppio {

TrainingOptions TrainingOptions::CtcRecipe() {
  TrainingOptions options;
  options.objective = ObjectiveKind::kCtc;
  options.hidden_layers = 0;
  options.epochs = 0;
  options.minibatch_size = 0;
  options.initial_learning_rate = 0;
  options.shuffle_buffer = 1 << 21;
  return options;
}

ObjectiveKind ObjectiveFor(const DataSource& source) {
  const bool has_only_text = !source.dir.empty() && source.targets.empty() &&
                             detail::FindList(source.dir, "text") &&
                             !detail::FindList(source.dir, "utt2label");
  return has_only_text ? ObjectiveKind::kCtc : ObjectiveKind::kCrossEntropy;
}

namespace detail {

Nnet MakeTdnnf(const TdnnfShape& shape) {
  const int32 width = shape.width;
  CheckNetSize(6 * std::ssize(shape.offsets),
               std::ssize(shape.offsets) * 4 * width * shape.bottleneck, kMaxNodes);
  std::stringstream config;
  config << fmt::format("input-node name=input dim={}\n", shape.inputs);
  std::string last = "input";
  const auto add = [&](const std::string& name, std::string_view type, const std::string& keys) {
    config << fmt::format(
        "component name={0} type={1}Component {2}\n"
        "component-node name={0} component={0} input={3}\n",
        name, type, keys, std::exchange(last, name));
  };
  const auto add_map = [&](const std::string& name, int32 from, int32 to, const std::string& keys) {
    add(name, "Tdnn",
        fmt::format("input-dim={} output-dim={} bias-stddev=0 max-change=0.75 {}", from, to, keys));
  };
  const auto activate = [&](const std::string& layer) {
    const std::string dim = fmt::format("dim={}", width);
    add(layer + ".relu", "RectifiedLinear", dim);
    add(layer + ".norm", "BatchNorm", dim);
    if (shape.dropout == 0) return;
    add(layer + ".dropout", "GeneralDropout",
        fmt::format("{} dropout-proportion={} continuous=true", dim, shape.dropout));
  };
  add_map("first.affine", shape.inputs, width, "time-offsets=-1,0,1");
  activate("first");
  for (int32 number = 1; const int32 offset : shape.offsets) {
    const std::string layer = fmt::format("layer{}", number++), bypass = last;
    add_map(layer + ".linear", width, shape.bottleneck,
            fmt::format("time-offsets=-{},0 use-bias=false orthonormal-constraint={}", offset,
                        shape.is_constrained ? -1 : 0));
    add_map(layer + ".affine", shape.bottleneck, width, fmt::format("time-offsets=0,{}", offset));
    activate(layer);
    last = fmt::format("Sum(Scale(0.66, {}), {})", bypass, last);
    add(layer + ".sum", "NoOp", fmt::format("dim={}", width));
  }
  add("last.affine", "NaturalGradientAffine",
      fmt::format("input-dim={} output-dim={} param-stddev={:g} bias-stddev=0 max-change=1.5",
                  width, shape.outputs, 0.3 / std::sqrt(width)));
  add("last.softmax", "LogSoftmax", fmt::format("dim={}", shape.outputs));
  config << "output-node name=output input=last.softmax\n";
  return Nnet::FromConfig(config, "the TDNN-F");
}

void SettleCtcOptions(const DataSummary& data, int32 ranks, TrainingOptions* options) {
  struct Size {
    double most_hours;
    int32 layers, width, bottleneck;
  };
  constexpr std::array<Size, 4> kSizes = {
      {{0.2, 6, 256, 64}, {2, 9, 512, 96}, {20, 12, 768, 128}, {HUGE_VAL, 15, 1024, 192}}};
  const double hours = static_cast<double>(data.frames) * kFrameSeconds / 3600;
  const auto settle = [](auto* option, auto value) {
    if (*option == 0) *option = value;
  };
  if (!options->GivesNet()) {
    const Size size = *std::ranges::lower_bound(kSizes, hours, {}, &Size::most_hours);
    settle(&options->hidden_layers, size.layers);
    options->hidden_dim = options->hidden_dim.value_or(size.width);
    options->bottleneck_dim = options->bottleneck_dim.value_or(size.bottleneck);
    options->dropout = options->dropout.value_or(0.1F);
  }
  const bool tunes = !options->init_model.empty();
  const double epochs = std::clamp(150 * std::pow(hours, -0.45), 15.0, 200.0);
  settle(&options->epochs, static_cast<int32>(tunes ? epochs / 3 : epochs));
  // A small corpus needs small steps, to have enough of them.
  const double step_seconds = std::clamp(80 * std::pow(hours / ranks, 0.4), 5.0, 360.0);
  const double utterances = step_seconds / (3600 * hours) * static_cast<double>(data.utterances);
  settle(&options->minibatch_size, std::max(static_cast<int32>(std::lround(utterances)), 1));

  options->augmentation = options->augmentation.value_or(1);
  options->optimizer = options->optimizer.value_or(OptimizerKind::kNaturalGradient);
  const bool is_adam = options->optimizer == OptimizerKind::kAdamW;
  if (is_adam) options->weight_decay = options->weight_decay.value_or(1.0F);
  settle(&options->initial_learning_rate, (is_adam ? 0.0015F : 0.0008F) / (tunes ? 4.0F : 1.0F));
  options->final_learning_rate =
      options->final_learning_rate.value_or(options->initial_learning_rate / 100);
}

TdnnfShape TdnnfShapeOf(const TrainingOptions& options, int32 inputs, int32 outputs) {
  std::vector<int32> offsets(options.hidden_layers);
  for (int32 i = 0; i < options.hidden_layers; ++i) {
    offsets[i] = options.frame_subsampling_factor.value() * (1 + 3 * i / options.hidden_layers);
  }
  return {inputs,
          outputs,
          options.hidden_dim.value(),
          options.bottleneck_dim.value(),
          std::move(offsets),
          options.dropout.value(),
          options.optimizer == OptimizerKind::kNaturalGradient};
}

void SetDecay(const TrainingOptions& options, int64 utterances, Nnet* nnet) {
  const double log_factor =
      options.init_model.empty() ? std::clamp(options.epochs / 12.0, 6.0, 16.0) : 0.6;
  // A step shrinks the weights by twice the product of this, its rate and its utterances, and the
  // mean rate is half the highest.
  const double l2 =
      log_factor / options.initial_learning_rate / options.epochs / static_cast<double>(utterances);
  // A very short run would lose too much in one step.
  const double most = 0.005 / options.initial_learning_rate / options.minibatch_size;
  for (Component* layer : NetParts::Learners(*nnet)) {
    if (layer->Type() == nnet3::Tdnn::kType)
      layer->Update().l2_regularize = static_cast<float>(std::min(l2, most));
  }
}

void ResizeOutputs(int32 outputs, int32 kept, Nnet* nnet) {
  constexpr float kBiasOfNew = -5;  // They start as rare.
  const NodeGraph* graph = NetParts::Graph(*nnet);
  Flow flow = NetParts::FlowOf(*nnet);
  const Component* softmax = flow.LastComponent();
  CrossEntropy::TakeOverSoftmax(nnet->Format(), &flow);
  std::string config;
  AffineMap* last = nullptr;
  for (size_t i = 0; graph != nullptr && i < NetParts::All(*nnet).size(); ++i) {
    Component* component = NetParts::All(*nnet)[i].get();
    if (component == flow.LastComponent()) {
      last = dynamic_cast<AffineMap*>(component);
    } else if (component == softmax) {
      config = fmt::format("component name={} type={} dim={}\n", graph->component_names[i],
                           softmax->Type(), outputs);
    }
  }
  if (last == nullptr || !last->HasBias()) {
    Fail(
        "the net has {} outputs for {} tokens, and only an nnet3 net that ends in an affine layer "
        "can be resized",
        nnet->OutputDim(), outputs);
  }
  const int32 rows = last->Params().NumRows();
  CuMatrix<float> params(rows, outputs);
  if (kept > 0) {
    params.Row(rows - 1).Set(kBiasOfNew);
    params.ColRange(0, kept).CopyFromMat(last->Params().ColRange(0, kept));
  }
  last->SetParams(params);
  std::istringstream in(config + graph->Find("output", Node::kOutput)->Line() + "\n");
  nnet->ApplyConfig(in, "its new outputs");
}

}  // namespace detail
}  // namespace doppio
