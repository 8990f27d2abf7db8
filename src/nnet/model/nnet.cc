#include "doppio/nnet/nnet.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/files.h"
#include "io/text/text-file.h"
#include "nnet/components/affine-components.h"
#include "nnet/components/config-line.h"
#include "nnet/components/simple-components.h"
#include "nnet/components/splice-component.h"
#include "nnet/model/net-parts.h"
#include "nnet/model/sliding-net.h"

namespace doppio {
namespace detail {
namespace {

struct Kind {
  std::string_view type;
  std::unique_ptr<Component> (*from_config)(ConfigLine*);
  std::unique_ptr<Component> (*read)(FieldReader*);
};

template <class C, class... Args>
std::unique_ptr<Component> Make(Args... args) {
  return std::make_unique<C>(args...);
}

template <class... C>
constexpr std::array<Kind, sizeof...(C)> KindsOf() {
  return {Kind{C::kType, Make<C, ConfigLine*>, Make<C, FieldReader*>}...};
}

constexpr auto kKinds =
    KindsOf<SpliceComponent, AffineComponent, AffineComponentPreconditioned,
            AffineComponentPreconditionedOnline, FixedAffineComponent, FixedScaleComponent,
            PnormComponent, MaxoutComponent, NormalizeComponent, SigmoidComponent, TanhComponent,
            RectifiedLinearComponent, DropoutComponent, SoftmaxComponent, SumGroupComponent>();

Kind FindKind(const std::string& type) {
  std::string known;
  for (const Kind& kind : kKinds) {
    if (strcasecmp(type.c_str(), std::string(kind.type).c_str()) == 0) return kind;
    known.append(known.empty() ? "" : ", ").append(kind.type);
  }
  Fail("unknown component type {}{}; the types are {}", Quote(type), LineAdvice(type), known);
}

std::unique_ptr<Component> ReadComponent(FieldReader* in) {
  const std::string token = in->TakeToken();
  if (!token.starts_with('<') || !token.ends_with('>')) {
    Fail("expected a component but found {}", Quote(token));
  }
  const Kind kind = FindKind(token.substr(1, token.size() - 2));
  std::unique_ptr<Component> component = kind.read(in);
  // Older versions of Kaldi left out the slash of this one.
  if (kind.type != SumGroupComponent::kType || !in->Accept(token)) {
    in->Expect(fmt::format("</{}>", kind.type));
  }
  return component;
}

int32 ReadHeader(FieldReader* in) {
  if (in->Accept("<Nnet3>")) Fail("this is a net of Kaldi's nnet3; only nnet2 can be read");
  if (in->Accept("<TransitionModel>")) {
    Fail("this is an acoustic model, not a raw net; nnet-to-raw-nnet takes its net out");
  }
  in->Expect("<Nnet>");
  if (!in->Accept("<NumComponents>")) {
    Fail("there is no <NumComponents>, as in a net of Kaldi's nnet1; only nnet2 can be read");
  }
  const int32 count = CheckedInt("<NumComponents>", in->Value<int32>(), 1, kMaxComponents);
  in->Expect("<Components>");
  return count;
}

/// So that a config that is too large is refused before any of it is allocated.
int64 WeightsToDraw(std::string_view line) {
  ConfigLine config(line, {});
  if (!FindKind(config.Type()).type.starts_with("Affine") || config.Has("matrix")) return 0;
  const int64 inputs = CheckedInt("input-dim", config.TakeInt("input-dim"));
  return (inputs + 1) * CheckedInt("output-dim", config.TakeInt("output-dim"));
}

}  // namespace

std::vector<TrainableComponent*> NetParts::Trainable(const Nnet& nnet) {
  std::vector<TrainableComponent*> trainable;
  for (const auto& component : nnet.components_) {
    if (auto* found = As<TrainableComponent>(component)) trainable.push_back(found);
  }
  return trainable;
}

Nnet NetParts::Read(FieldReader* fields) {
  const int32 count = ReadHeader(fields);
  Nnet nnet;
  for (int32 i = 1; i <= count; ++i) {
    WithLocation(fmt::format("component {} of {}", i, count),
                 [&] { nnet.Add(ReadComponent(fields)); });
  }
  fields->Expect("</Components>");
  fields->Expect("</Nnet>");
  return nnet;
}

void NetParts::Edit(Nnet* nnet, const std::function<void(ComponentList&)>& change) {
  ComponentList list = std::exchange(*nnet, {}).components_;
  change(list);
  for (auto& component : list) nnet->Add(std::move(component));
}

}  // namespace detail

Nnet::Nnet() = default;
Nnet::Nnet(Nnet&& other) noexcept = default;
Nnet& Nnet::operator=(Nnet&& other) noexcept = default;
Nnet::~Nnet() = default;

Nnet Nnet::FromConfig(const std::filesystem::path& path) {
  return FromConfig(detail::Input(path).Stream(), path);
}

Nnet Nnet::FromConfig(std::istream& in, const std::filesystem::path& path) {
  std::vector<detail::Line> lines;
  int64 weights = 0;
  detail::Input input(path, &in);
  detail::LineReader reader(&input, detail::LineReader::kBytes);
  while (const std::optional<detail::Line> line = reader.NextEntry()) {
    lines.push_back(*line);
    detail::WithLocation(reader.Location(line->number), [&] {
      detail::CheckNetSize(std::ssize(lines), weights += detail::WeightsToDraw(line->text));
    });
  }
  Nnet nnet;
  for (const detail::Line& line : lines) {
    detail::WithLocation(detail::LocationOf(path, line.number),
                         [&] { nnet.Append(line.text, path.parent_path()); });
  }
  if (nnet.components_.empty()) detail::Fail("{}: lists no components", path.string());
  return nnet;
}

void Nnet::Append(std::string_view config_line, const std::filesystem::path& folder) {
  detail::ConfigLine config(config_line, folder);
  std::unique_ptr<detail::Component> component =
      detail::FindKind(config.Type()).from_config(&config);
  config.CheckAllTaken();
  Add(std::move(component));
}

void Nnet::Add(std::unique_ptr<detail::Component> component) {
  const auto* trained = detail::As<detail::TrainableComponent>(component);
  const int64 parameters = trained != nullptr ? trained->Params().View().shape.Size() : 0;
  detail::CheckNetSize(std::ssize(components_) + 1, parameters_ + parameters);
  if (!components_.empty() && component->InputDim() != OutputDim()) {
    detail::Fail("this {} takes {} inputs, but the component before it gives {}", component->Type(),
                 component->InputDim(), OutputDim());
  }
  if (const std::vector<int32> context = component->Context(); !context.empty()) {
    const int32 left = left_context_ - context.front();
    const int32 right = right_context_ + context.back();
    if (std::max(left, right) > detail::kMaxContext) {
      detail::Fail("the net's context would pass {} frames on one side", detail::kMaxContext);
    }
    left_context_ = left;
    right_context_ = right;
  }
  parameters_ += parameters;
  components_.push_back(std::move(component));
}

void Nnet::Read(std::istream& in, bool binary) {
  detail::FieldReader fields(&in, binary);
  *this = detail::NetParts::Read(&fields);
}

void Nnet::Write(std::ostream& out, bool binary) const {
  WriteToken(out, binary, "<Nnet>");
  detail::WriteField(out, binary, "<NumComponents>", NumComponents());
  WriteToken(out, binary, "<Components>");
  for (const auto& component : components_) {
    WriteToken(out, binary, fmt::format("<{}>", component->Type()));
    component->WriteFields(out, binary);
    WriteToken(out, binary, fmt::format("</{}>", component->Type()));
    if (!binary) out << '\n';
  }
  WriteToken(out, binary, "</Components>");
  WriteToken(out, binary, "</Nnet>");
  DOPPIO_CHECK(out.good(), "the stream failed");
}

int32 Nnet::InputDim() const { return components_.empty() ? 0 : components_.front()->InputDim(); }

int32 Nnet::OutputDim() const { return components_.empty() ? 0 : components_.back()->OutputDim(); }

std::string Nnet::Info() const {
  std::string info = fmt::format(
      "num-components {}\nnum-updatable-components {}\nleft-context {}\nright-context {}\n"
      "input-dim {}\noutput-dim {}\nparameter-dim {}\n",
      NumComponents(), detail::NetParts::Trainable(*this).size(), left_context_, right_context_,
      InputDim(), OutputDim(), NumParameters());
  for (int32 i = 0; i < NumComponents(); ++i) {
    info +=
        fmt::format("component {} : {}, {}\n", i, components_[i]->Type(), components_[i]->Info());
  }
  return info;
}

CuMatrix<float> Nnet::Compute(const CuMatrixBase<float>& features) const {
  const int32 frames = features.NumRows();
  if (frames == 0) return {};
  DOPPIO_CHECK(features.NumCols() == InputDim(),
               "the features have {} columns but the net takes {}", features.NumCols(), InputDim());
  CuMatrix<float> padded(left_context_ + frames + right_context_, InputDim(), kUndefined);
  padded.CopyRangeFromMatClamped(features, -left_context_, frames + right_context_, 0, frames - 1);
  CuMatrix<float> outputs(frames, OutputDim(), kUndefined);
  detail::SlidingNet(*this).Run(padded, [&](int32 first, CuMatrixBase<float>& some) {
    outputs.RowRange(first, some.NumRows()).CopyFromMat(some);
  });
  return outputs;
}

}  // namespace doppio
