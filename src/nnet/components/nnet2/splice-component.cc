#include "nnet/components/nnet2/splice-component.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/check.h"
#include "nnet/components/checks.h"

namespace doppio::detail {
namespace {

std::vector<int32> ContextBetween(int32 left, int32 right) {
  CheckedInt("left-context", left, 0, kMaxContext);
  CheckedInt("right-context", right, 0, kMaxContext);
  std::vector<int32> context(left + 1 + right);
  std::iota(context.begin(), context.end(), -left);
  return context;
}

std::vector<int32> TakeContext(ConfigLine* config) {
  if (config->Has("context")) return config->TakeInts("context");
  const int32 left = config->TakeInt("left-context");
  return ContextBetween(left, config->TakeInt("right-context"));
}

std::vector<int32> ReadContext(FieldReader* in) {
  if (!in->Accept("<LeftContext>")) return in->Field<std::vector<int32>>("<Context>");
  const auto left = in->Value<int32>();
  return ContextBetween(left, in->Field<int32>("<RightContext>"));
}

}  // namespace

SpliceComponent::SpliceComponent(ConfigLine* config)
    : input_dim_(config->TakeInt("input-dim")),
      context_(TakeContext(config)),
      const_dim_(config->TakeInt("const-component-dim", 0)) {
  Complete();
}

SpliceComponent::SpliceComponent(FieldReader* in)
    : input_dim_(in->Field<int32>("<InputDim>")),
      context_(ReadContext(in)),
      const_dim_(in->Field<int32>("<ConstComponentDim>")) {
  Complete();
}

void SpliceComponent::Complete() {
  CheckedInt("input-dim", input_dim_);
  CheckedInt("const-component-dim", const_dim_, 0, input_dim_ - 1);
  if (context_.empty() || std::adjacent_find(context_.begin(), context_.end(),
                                             std::greater_equal()) != context_.end()) {
    Fail("the context must be a list of offsets that rise");
  }
  CheckedInt("the first offset", context_.front(), -kMaxContext, 0);
  CheckedInt("the last offset", context_.back(), 0, kMaxContext);
  output_dim_ =
      CheckedInt("the output dimension", SplicedDim() * std::ssize(context_) + const_dim_);
}

std::string SpliceComponent::Info() const {
  std::string info = Component::Info() + ", context=";
  for (const int32 offset : context_) info += fmt::format("{} ", offset);
  return const_dim_ == 0 ? info : fmt::format("{}, const_component_dim={}", info, const_dim_);
}

void SpliceComponent::WriteFields(std::ostream& out, bool binary) const {
  WriteField(out, binary, "<InputDim>", input_dim_);
  WriteField(out, binary, "<Context>", context_);
  WriteField(out, binary, "<ConstComponentDim>", const_dim_);
}

std::vector<Tap> SpliceComponent::Taps() const {
  std::vector<Tap> taps;
  taps.reserve(context_.size() + 1);
  for (const int32 offset : context_) taps.push_back({.offset = offset, .cols = SplicedDim()});
  if (const_dim_ > 0) taps.push_back({context_.front(), true, SplicedDim(), const_dim_});
  return taps;
}

void SpliceComponent::Propagate(const Activations& data) const { data.out.CopyFromMat(data.in); }

void SpliceComponent::Backprop(const Activations& /*data*/, const CuMatrixBase<float>& out_deriv,
                               CuMatrixBase<float>* in_deriv) const {
  in_deriv->CopyFromMat(out_deriv);
}

}  // namespace doppio::detail
