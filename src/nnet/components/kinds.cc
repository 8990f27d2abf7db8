#include "nnet/components/kinds.h"

#include <algorithm>
#include <mutex>
#include <ostream>

#include "base/check.h"
#include "base/text.h"
#include "io/text/text-file.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/components/nnet2/splice-component.h"
#include "nnet/components/nnet3/affine.h"
#include "nnet/components/nnet3/batch-norm.h"
#include "nnet/components/nnet3/convolution.h"
#include "nnet/components/nnet3/dropout.h"
#include "nnet/components/nnet3/simple.h"
#include "nnet/components/nnet3/statistics.h"

namespace doppio::detail {
namespace nnet3 {
namespace {

template <class... Class>
std::vector<ComponentKind> KindsOf() {
  return {ComponentKind::Of<Stored<Class>>()...};
}

/// Users add to these, under the mutex.
std::vector<ComponentKind>& Kinds() {
  static std::vector<ComponentKind> kinds =
      KindsOf<FixedAffine, Affine, NaturalGradientAffine, Linear, Tdnn, TimeHeightConvolution,
              ScaleAndOffset, BatchNorm, Normalize, RectifiedLinear, Sigmoid, Tanh, Softmax,
              LogSoftmax, Pnorm, NoOp, Dropout, GeneralDropout, SpecAugmentTimeMask, Permute,
              FixedScale, StatisticsExtraction, StatisticsPooling>();
  return kinds;
}

std::mutex kinds_mutex;

}  // namespace
}  // namespace nnet3

namespace {

template <class... Class>
std::vector<ComponentKind> KindsOf() {
  return {ComponentKind::Of<Class>()...};
}

const std::vector<ComponentKind>& Nnet2Kinds() {
  static const std::vector<ComponentKind> kKinds =
      KindsOf<SpliceComponent, AffineComponent, AffineComponentPreconditioned,
              AffineComponentPreconditionedOnline, FixedAffineComponent, FixedScaleComponent,
              PnormComponent, MaxoutComponent, NormalizeComponent, SigmoidComponent, TanhComponent,
              RectifiedLinearComponent, DropoutComponent, SoftmaxComponent, SumGroupComponent>();
  return kKinds;
}

const ComponentKind* Named(const std::vector<ComponentKind>& kinds, std::string_view type) {
  const auto found = std::ranges::find(
      kinds, LowerCase(type), [](const ComponentKind& kind) { return LowerCase(kind.type); });
  return found == kinds.end() ? nullptr : &*found;
}

}  // namespace

void RegisterKind(const ComponentKind& kind) {
  const std::scoped_lock lock(nnet3::kinds_mutex);
  const ComponentKind* known = Named(nnet3::Kinds(), kind.type);
  if (known == nullptr) return nnet3::Kinds().push_back(kind);
  if (known->read != kind.read) Fail("RegisterComponent: there is a {} already", known->type);
}

ComponentKind FindKind(const std::string& type, NnetFormat format) {
  const std::scoped_lock lock(nnet3::kinds_mutex);
  const auto& kinds = format == NnetFormat::kNnet2 ? Nnet2Kinds() : nnet3::Kinds();
  if (const ComponentKind* kind = Named(kinds, type)) return *kind;
  std::string known;
  for (const ComponentKind& kind : kinds) known.append(known.empty() ? "" : ", ").append(kind.type);
  Fail("unknown component type {}{}; the types are {}", Quote(type), LineAdvice(type), known);
}

std::unique_ptr<Component> ReadComponent(FieldReader* in, NnetFormat format) {
  const std::string token = in->TakeToken();
  if (!token.starts_with('<') || !token.ends_with('>')) {
    Fail("expected a component but found {}", Quote(token));
  }
  const ComponentKind kind = FindKind(token.substr(1, token.size() - 2), format);
  std::unique_ptr<Component> component = kind.read(in);
  // Older versions of Kaldi left out the slash of these two.
  const bool may_lack_slash =
      kind.type == SumGroupComponent::kType || kind.type == nnet3::NaturalGradientAffine::kType;
  if (!may_lack_slash || !in->Accept(token)) in->Expect(fmt::format("</{}>", kind.type));
  return component;
}

void WriteComponent(const Component& component, std::ostream& out, bool binary) {
  WriteToken(out, binary, fmt::format("<{}>", component.Type()));
  component.WriteFields(out, binary);
  WriteToken(out, binary, fmt::format("</{}>", component.Type()));
  if (!binary) out << '\n';
}

}  // namespace doppio::detail
