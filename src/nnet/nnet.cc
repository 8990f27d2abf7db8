#include "doppio/nnet/nnet.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <istream>
#include <ostream>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/text-file.h"
#include "doppio/nnet/affine-components.h"
#include "doppio/nnet/computation.h"
#include "doppio/nnet/config-line.h"
#include "doppio/nnet/simple-components.h"
#include "doppio/nnet/splice-component.h"

namespace doppio {
namespace detail {
namespace {

struct Kind {
  std::string_view type;
  std::unique_ptr<Component> (*from_config)(ConfigLine*);
  std::unique_ptr<Component> (*read)(std::istream&, bool);
};

template <class C, class... Args>
std::unique_ptr<Component> Make(Args... args) {
  return std::make_unique<C>(args...);
}

template <class... C>
constexpr std::array<Kind, sizeof...(C)> KindsOf() {
  return {Kind{C::kType, Make<C, ConfigLine*>, Make<C, std::istream&, bool>}...};
}

constexpr auto kKinds =
    KindsOf<SpliceComponent, AffineComponent, AffineComponentPreconditionedOnline,
            FixedAffineComponent, FixedScaleComponent, PnormComponent, NormalizeComponent,
            SoftmaxComponent, SumGroupComponent>();

Kind FindKind(const std::string& type) {
  std::string known;
  for (const Kind& kind : kKinds) {
    if (strcasecmp(type.c_str(), std::string(kind.type).c_str()) == 0) return kind;
    known.append(known.empty() ? "" : ", ").append(kind.type);
  }
  Fail("unknown component type {}; the types are {}", Quote(type), known);
}

std::unique_ptr<Component> ReadComponent(std::istream& in, bool binary) {
  std::string token;
  ReadToken(in, binary, &token);
  if (!token.starts_with('<') || !token.ends_with('>')) {
    Fail("expected a component but found {}", Quote(token));
  }
  const Kind kind = FindKind(token.substr(1, token.size() - 2));
  std::unique_ptr<Component> component = kind.read(in, binary);
  ExpectToken(in, binary, fmt::format("</{}>", kind.type));
  return component;
}

}  // namespace
}  // namespace detail

Nnet::Nnet() = default;
Nnet::Nnet(Nnet&& other) noexcept = default;
Nnet& Nnet::operator=(Nnet&& other) noexcept = default;
Nnet::~Nnet() = default;

Nnet Nnet::FromConfig(const std::filesystem::path& path) {
  Nnet nnet;
  for (const detail::Line& line : detail::ReadLines(path)) {
    detail::WithPlace(detail::PlaceOf(path, line.number),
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
  detail::CheckedInt("the number of components", std::ssize(components_) + 1, 1,
                     detail::kMaxComponents);
  if (!components_.empty() && component->InputDim() != OutputDim()) {
    detail::Fail("this {} takes {} inputs, but the component before it gives {}", component->Type(),
                 component->InputDim(), OutputDim());
  }
  components_.push_back(std::move(component));
  int64 left = 0;
  int64 right = 0;
  for (const auto& each : components_) {
    const std::vector<int32> context = each->Context();
    left -= context.empty() ? 0 : context.front();
    right += context.empty() ? 0 : context.back();
  }
  if (std::max(left, right) <= detail::kMaxContext) return;
  components_.pop_back();
  detail::Fail("the net's context would pass {} frames on one side", detail::kMaxContext);
}

void Nnet::Read(std::istream& in, bool binary) {
  ExpectToken(in, binary, "<Nnet>");
  const int32 count =
      detail::CheckedInt("<NumComponents>", detail::ReadField<int32>(in, binary, "<NumComponents>"),
                         1, detail::kMaxComponents);
  ExpectToken(in, binary, "<Components>");
  Nnet nnet;
  for (int32 i = 1; i <= count; ++i) {
    detail::WithPlace(fmt::format("component {} of {}", i, count),
                      [&] { nnet.Add(detail::ReadComponent(in, binary)); });
  }
  ExpectToken(in, binary, "</Components>");
  ExpectToken(in, binary, "</Nnet>");
  *this = std::move(nnet);
}

void Nnet::Write(std::ostream& out, bool binary) const {
  WriteToken(out, binary, "<Nnet>");
  detail::WriteField(out, binary, "<NumComponents>", static_cast<int32>(components_.size()));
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

std::vector<detail::TrainableComponent*> Nnet::Trainable() const {
  std::vector<detail::TrainableComponent*> trainable;
  for (const auto& component : components_) {
    if (auto* found = dynamic_cast<detail::TrainableComponent*>(component.get())) {
      trainable.push_back(found);
    }
  }
  return trainable;
}

int64 Nnet::NumParameters() const {
  int64 count = 0;
  for (const auto* component : Trainable()) count += component->Params().View().shape.Size();
  return count;
}

CuMatrix<float> Nnet::Compute(const CuMatrixBase<float>& features) const {
  const int32 frames = features.NumRows();
  if (frames == 0) return {};
  DOPPIO_CHECK(features.NumCols() == InputDim(),
               "the features have {} columns but the net takes {}", features.NumCols(), InputDim());
  detail::Computation computation(*this, 1, frames);
  std::vector<int32> rows;
  computation.AppendInputRows(0, 0, frames, &rows);
  return computation.Forward(features, CuArray<int32>(rows));
}

}  // namespace doppio
