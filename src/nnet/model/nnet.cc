#include "doppio/nnet/nnet.h"

#include <algorithm>
#include <istream>
#include <ostream>

#include "base/check.h"
#include "base/text.h"
#include "doppio/nnet/acoustic-model.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/model/formats.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/net-runner.h"

namespace doppio {
namespace detail {

ConfigText::ConfigText(std::istream& in, std::filesystem::path from) : path(std::move(from)) {
  Input input(path, &in);
  LineReader reader(&input, LineReader::kBytes);
  while (std::optional<Line> line = reader.NextEntry()) {
    AtLine(*line,
           [&] { CheckedInt("the number of lines", std::ssize(lines) + 1, 1, 2 * kMaxNodes); });
    lines.push_back(std::move(*line));
  }
  if (lines.empty()) return;
  const std::string first = LowerCase(Split(lines[0].text).at(0));
  if (first != "input" && !first.ends_with("-layer")) return;
  AtLine(lines[0], [] {
    Fail(
        "this is an xconfig; give the final.config that Kaldi's xconfig_to_configs.py makes of it");
  });
}

NnetFormat ConfigText::Format() const {
  const std::string first = lines.empty() ? "" : LowerCase(Split(lines[0].text).at(0));
  return first == "component" || first.ends_with("-node") ? NnetFormat::kNnet3 : NnetFormat::kNnet2;
}

std::vector<Component*> NetParts::Learners(const Nnet& nnet) {
  std::vector<Component*> learners;
  for (const auto& component : nnet.components_) {
    if (component->Learns()) learners.push_back(component.get());
  }
  return learners;
}

std::vector<TrainableComponent*> NetParts::Trainable(const Nnet& nnet) {
  std::vector<TrainableComponent*> trainable;
  for (const auto& component : nnet.components_) {
    if (auto* found = As<TrainableComponent>(component)) trainable.push_back(found);
  }
  return trainable;
}

Flow NetParts::FlowOf(const Nnet& nnet) {
  if (nnet.graph_ == nullptr) return Flow(nnet.components_);
  std::vector<Component*> components;
  components.reserve(nnet.components_.size());
  for (const auto& component : nnet.components_) components.push_back(component.get());
  return {*nnet.graph_, components};
}

Nnet NetParts::Read(FieldReader* fields) {
  if (fields->Accept("<Nnet3>")) return ReadNnet3(fields);
  fields->Expect("<Nnet>");
  return ReadNnet2(fields);
}

void NetParts::Add(Nnet* nnet, std::unique_ptr<Component> component) {
  const int64 parameters = nnet->parameters_ + component->Parameters().View().shape.Size();
  CheckNetSize(nnet->NumComponents() + 1, parameters);
  if (nnet->NumComponents() > 0 && component->InputDim() != nnet->OutputDim()) {
    Fail("this {} takes {} inputs, but the component before it gives {}", component->Type(),
         component->InputDim(), nnet->OutputDim());
  }
  const auto [first, last] = std::ranges::minmax(component->Taps(), {}, &Tap::offset);
  const int32 left = nnet->left_context_ - first.offset;
  const int32 right = nnet->right_context_ + last.offset;
  if (std::max(left, right) > kMaxContext) {
    Fail("the net's context would pass {} frames on one side", kMaxContext);
  }
  nnet->left_context_ = left;
  nnet->right_context_ = right;
  nnet->parameters_ = parameters;
  nnet->components_.push_back(std::move(component));
}

void NetParts::Edit(Nnet* nnet, const std::function<void(ComponentList&)>& change) {
  if (nnet->graph_ != nullptr) Fail("only a net of nnet2 can be changed so");
  ComponentList list = std::exchange(*nnet, {}).components_;
  change(list);
  for (auto& component : list) Add(nnet, std::move(component));
}

void NetParts::SetGraph(Nnet* nnet, NodeGraph graph, ComponentList components) {
  std::vector<Component*> all;
  int64 parameters = 0;
  for (const auto& component : components) {
    all.push_back((component != nullptr ? component : nnet->components_.at(all.size())).get());
    parameters += all.back()->Parameters().View().shape.Size();
    CheckNetSize(std::ssize(all), parameters, kMaxNodes);
  }
  graph.Check(all);
  Context context;
  if (graph.Find("input", Node::kInput) != nullptr &&
      graph.Find("output", Node::kOutput) != nullptr) {
    context = FindContext(Flow(graph, all), graph.Modulus());
  }
  for (Node& node : graph.nodes) node.location.clear();
  nnet->graph_ = std::make_unique<NodeGraph>(std::move(graph));
  for (size_t i = 0; i < components.size(); ++i) {
    if (components[i] == nullptr) components[i] = std::move(nnet->components_[i]);
  }
  nnet->components_ = std::move(components);
  nnet->parameters_ = parameters;
  nnet->left_context_ = context.left;
  nnet->right_context_ = context.right;
}

namespace {

int32 DimOfNode(const NodeGraph& graph, const std::string& name, Node::Kind kind) {
  const Node* node = graph.Find(name, kind);
  return node == nullptr ? 0 : node->dim;
}

}  // namespace
}  // namespace detail

Nnet::Nnet() = default;
Nnet::Nnet(Nnet&& other) noexcept = default;
Nnet& Nnet::operator=(Nnet&& other) noexcept = default;
Nnet::~Nnet() = default;

Nnet Nnet::FromConfig(const std::filesystem::path& path) {
  return FromConfig(detail::Input(path).Stream(), path);
}

Nnet Nnet::FromConfig(std::istream& in, const std::filesystem::path& path) {
  const detail::ConfigText config(in, path);
  if (config.Format() == NnetFormat::kNnet2) return MakeNnet2(config);
  Nnet nnet;
  ApplyNnet3Config(config, &nnet);
  return nnet;
}

void Nnet::Append(std::string_view config_line, const std::filesystem::path& folder) {
  DOPPIO_CHECK(graph_ == nullptr, "this net is of nnet3, which has ApplyConfig");
  ConfigLine config(config_line, folder, NnetFormat::kNnet2);
  std::unique_ptr<Component> component =
      detail::FindKind(config.Type(), NnetFormat::kNnet2).from_config(&config);
  config.CheckAllTaken();
  detail::NetParts::Add(this, std::move(component));
}

void Nnet::ApplyConfig(std::istream& in, const std::filesystem::path& path) {
  DOPPIO_CHECK(graph_ != nullptr || components_.empty(), "this net is of nnet2, which has Append");
  ApplyNnet3Config(detail::ConfigText(in, path), this);
}

void Nnet::Read(std::istream& in, bool binary) {
  AcousticModel model;
  model.Read(in, binary);
  if (model.transitions && model.nnet.Format() == NnetFormat::kNnet2) {
    detail::Fail("this is an acoustic model, not a raw net; nnet-to-raw-nnet takes its net out");
  }
  *this = std::move(model.nnet);
}

void Nnet::Write(std::ostream& out, bool binary) const {
  (graph_ != nullptr ? detail::WriteNnet3 : detail::WriteNnet2)(*this, out, binary);
  DOPPIO_CHECK(out.good(), "the stream failed");
}

int32 Nnet::InputDim() const {
  if (graph_ != nullptr) return detail::DimOfNode(*graph_, "input", detail::Node::kInput);
  return components_.empty() ? 0 : components_.front()->InputDim();
}

int32 Nnet::OutputDim() const {
  if (graph_ != nullptr) return detail::DimOfNode(*graph_, "output", detail::Node::kOutput);
  return components_.empty() ? 0 : components_.back()->OutputDim();
}

int32 Nnet::IvectorDim() const {
  return graph_ != nullptr ? detail::DimOfNode(*graph_, "ivector", detail::Node::kInput) : 0;
}

int32 Nnet::Modulus() const { return graph_ != nullptr ? graph_->Modulus() : 1; }

std::string Nnet::Info() const {
  return graph_ != nullptr ? detail::Nnet3Info(*this) : detail::Nnet2Info(*this);
}

CuMatrix<float> Nnet::Compute(const CuMatrixBase<float>& features) const {
  const int32 frames = features.NumRows();
  if (frames == 0) return {};
  DOPPIO_CHECK(features.NumCols() == InputDim() + IvectorDim(),
               "the features have {} columns but the net takes {}{}", features.NumCols(),
               InputDim(),
               IvectorDim() > 0 ? fmt::format(", and an i-vector of {}", IvectorDim()) : "");
  detail::NetRunner runner(*this, {});
  CuMatrix<float> outputs(frames, OutputDim(), kUndefined);
  const detail::Stretch whole{0, {0, frames - 1}, 0, frames};
  runner.RunAppended(
      features, {&whole, 1}, [&](CuMatrixBase<float>& rows, std::span<const detail::Outputs> all) {
        for (const detail::Outputs& some : all) {
          outputs.RowRange(some.first, some.count).CopyFromMat(rows.RowRange(some.row, some.count));
        }
      });
  return outputs;
}

}  // namespace doppio
