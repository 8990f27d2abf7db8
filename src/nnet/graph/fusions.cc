#include "nnet/graph/fusions.h"

#include <algorithm>

#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/components/nnet3/simple.h"
#include "nnet/graph/fused-operations.h"

namespace doppio::detail {
namespace {

/// Each rewrite leaves its result in the place of the last operation that it replaces, where all
/// that they read is ready. The other places become null.
class Rewriter {
 public:
  using Place = std::unique_ptr<Operation>;

  Rewriter(NnetMode mode, int32 output, Values* values, Operations* operations)
      : mode_(mode), output_(output), values_(*values), operations_(*operations) {}

  void ApplyToEach(void (Rewriter::*rewrite)(Place&)) {
    makers_.assign(values_.Count(), nullptr);
    readers_.assign(values_.Count(), {});
    readers_[output_].push_back(nullptr);
    for (Place& place : operations_) {
      makers_[place->Out()] = &place;
      for (const Operand& read : place->Reads()) readers_[read.value].push_back(&place);
    }
    for (Place& place : operations_) {
      if (place != nullptr) (this->*rewrite)(place);
    }
    std::erase(operations_, nullptr);
  }

  /// Time offsets become views, unless their copy is smaller than the further passes over the
  /// result.
  void MultiplyViews(Place& place) {
    const auto* map = Applied<AffineMap>(&place);
    if (map == nullptr) return;
    std::vector<Operand> blocks = place->Reads();
    if (Place* maker = MakerForOnly(place); maker != nullptr && AreViews(*maker, *map)) {
      blocks = (*maker)->Reads();
      maker->reset();
    }
    const std::optional<int32> learner = place->Learner();
    place = std::make_unique<BlockProduct>(&values_, std::move(blocks), place->Out(), *map);
    place->SetLearner(learner);
  }

  /// Joins what there is of a bias, a ReLU, a batch-norm, a mask and the sum with a bypass.
  void JoinActivation(Place& first) {
    nnet3::Activation::Parts parts;
    std::vector<Place*> joined;
    Place* next = &first;
    const auto join = [&] { next = NextAfter(*joined.emplace_back(next)); };
    parts.rectifies = Applied<nnet3::RectifiedLinear>(next) != nullptr;
    if (parts.rectifies) join();
    parts.norm = Applied<nnet3::BatchNorm>(next);
    if (parts.norm != nullptr) {
      const std::unique_ptr<NodeMemo> own = static_cast<ApplyComponent&>(**next).TakeMemo();
      parts.live = static_cast<nnet3::Activation&>(*own).Live();
      join();
    }
    if (joined.empty()) return;

    std::unique_ptr<NodeMemo> mask;
    if (mode_ == NnetMode::kTraining && Applied<nnet3::Masking>(next) != nullptr) {
      mask = static_cast<ApplyComponent&>(**next).TakeMemo();
      join();
    }
    std::vector<Operand> reads = first->Reads();
    if (const Operand* bypass = BypassIn(next, (*joined.back())->Out())) {
      reads.push_back(*bypass);
      join();
    }
    if (auto* product = As<BlockProduct>(MakerForOnly(first)); product && product->AddsBias()) {
      product->SetBias(BlockProduct::kLeftOut);
      parts.bias = product->Map().Bias().Data();
    }
    const int32 out = (*joined.back())->Out();
    for (Place* place : joined) place->reset();
    *joined.back() = std::make_unique<FusedActivation>(&values_, std::move(reads), out, parts,
                                                       mode_, std::move(mask));
  }

  void JoinPnorm(Place& place) {
    const auto* pnorm = Applied<PnormComponent>(&place);
    Place* next = pnorm != nullptr && pnorm->P() == 2 ? NextAfter(place) : nullptr;
    if (Applied<NormalizeComponent>(next) == nullptr) return;
    *next = std::make_unique<FusedPnorm>(&values_, place->Reads(), (*next)->Out());
    place.reset();
  }

  /// In scoring, an activation or a lone bias joins the product before it.
  void JoinLayer(Place& place) {
    const auto* product = As<BlockProduct>(&place);
    if (mode_ != NnetMode::kScoring || product == nullptr || place->Reads().size() > 1) return;
    const AffineMap& map = product->Map();
    std::vector<Operand> reads = place->Reads();
    Place* next = NextAfter(place);
    if (const auto* activation = As<FusedActivation>(next);
        activation != nullptr && activation->Reads()[0].value == place->Out()) {
      if (activation->Reads().size() > 1) reads.push_back(activation->Reads()[1]);
      *next = std::make_unique<WholeLayer>(&values_, reads, activation->Out(), map,
                                           activation->Joined());
      place.reset();
    } else if (product->AddsBias() && dynamic_cast<const FixedAffineComponent*>(&map) == nullptr) {
      place = std::make_unique<WholeLayer>(&values_, reads, place->Out(), map,
                                           nnet3::Activation::Parts{map.Bias().Data()});
    }
  }

  /// A bottleneck reads its wide input once, and not once for each offset.
  void ShareRows(Place& place) {
    const auto* product = As<BlockProduct>(&place);
    if (product == nullptr || product->AddsBias()) return;
    const bool trains = mode_ == NnetMode::kTraining;
    if (trains && product->Map().HasBias()) return;
    const std::vector<Operand>& blocks = place->Reads();
    Operand all = std::ranges::min(blocks, {}, [](const Operand& each) { return each.rows.first; });
    if (blocks.size() == 1 ||
        (trains ? 2 : 4) * std::ssize(blocks) * product->Map().OutputDim() > all.cols)
      return;
    std::vector<int32> shifts;
    for (const Operand& block : blocks) {
      const int32 gap = block.rows.first - all.rows.first;
      if (block.value != all.value || block.first_col != all.first_col || block.cols != all.cols ||
          block.rows.step != all.rows.step || gap % all.rows.step != 0) {
        return;
      }
      shifts.push_back(gap / all.rows.step);
    }
    if (8 * std::ranges::max(shifts) > all.rows.count) return;  // Too much would be done in vain.
    all.rows.count += std::ranges::max(shifts);
    const std::optional<int32> learner = place->Learner();
    place = std::make_unique<ShiftedSum>(&values_, blocks, all, shifts, place->Out(),
                                         product->Map(), mode_);
    place->SetLearner(learner);
  }

  /// A bias that is left joins the product, through a column of ones after the input.
  void MultiplyBias(Place& place) {
    auto* product = As<BlockProduct>(&place);
    if (product == nullptr || !product->AddsBias()) return;
    if (place->Reads().size() > 1 || !values_.IsWhole(place->Reads()[0])) return;
    values_[place->Reads()[0].value].is_extended = true;
    product->SetBias(BlockProduct::kThroughOnes);
  }

 private:
  template <class Class>
  static Class* As(Place* place) {
    return place == nullptr ? nullptr : dynamic_cast<Class*>(place->get());
  }

  /// The component of that place, if it is of that class.
  template <class Class>
  static const Class* Applied(Place* place) {
    const auto* apply = As<ApplyComponent>(place);
    return apply == nullptr ? nullptr : dynamic_cast<const Class*>(&apply->Applied());
  }

  /// The operation that reads all of this one's result, if no other reads any.
  Place* NextAfter(const Place& place) const {
    const std::vector<Place*>& readers = readers_[place->Out()];
    if (readers.size() != 1 || readers[0] == nullptr || *readers[0] == nullptr) return nullptr;
    const std::vector<Operand>& reads = (*readers[0])->Reads();
    const auto read = std::ranges::find(reads, place->Out(), &Operand::value);
    return read != reads.end() && values_.IsWhole(*read) ? readers[0] : nullptr;
  }

  /// The reverse.
  Place* MakerForOnly(const Place& place) const {
    Place* maker = makers_[place->Reads()[0].value];
    return maker != nullptr && *maker != nullptr && NextAfter(*maker) == &place ? maker : nullptr;
  }

  static bool AreViews(Place& place, const AffineMap& map) {
    constexpr int32 kLeastWidth = 64;
    const auto* gather = As<Gather>(&place);
    // nnet2's update needs the input as one matrix.
    if (gather == nullptr || dynamic_cast<const TrainableComponent*>(&map) != nullptr) return false;
    const std::vector<Operand>& reads = gather->Reads();
    for (size_t i = 0; i < reads.size(); ++i) {
      if (gather->Adds(i) || !reads[i].rows.IsView() || reads[i].scale != 1) return false;
      if (reads[i].cols < std::min(kLeastWidth, map.OutputDim())) return false;
    }
    return gather->FillsAllColumns() &&
           map.Weights().NumRows() >= (std::ssize(reads) - 1) * map.OutputDim();
  }

  /// If that place adds a view to the value, the view.
  static const Operand* BypassIn(Place* place, int32 value) {
    const auto* sum = As<Gather>(place);
    if (sum == nullptr || sum->Reads().size() != 2 || !sum->Adds(1) || !sum->FillsAllColumns()) {
      return nullptr;
    }
    const Operand& other = sum->Reads()[sum->Reads()[0].value == value ? 1 : 0];
    return other.rows.IsView() ? &other : nullptr;
  }

  NnetMode mode_;
  int32 output_;
  Values& values_;
  Operations& operations_;
  std::vector<Place*> makers_;                ///< of each value
  std::vector<std::vector<Place*>> readers_;  ///< null stands for the caller
};

}  // namespace

void Fuse(NnetMode mode, int32 output, Values* values, Operations* operations) {
  Rewriter rewriter(mode, output, values, operations);
  for (const auto rewrite :
       {&Rewriter::MultiplyViews, &Rewriter::JoinActivation, &Rewriter::JoinPnorm,
        &Rewriter::JoinLayer, &Rewriter::ShareRows, &Rewriter::MultiplyBias}) {
    rewriter.ApplyToEach(rewrite);
  }
}

}  // namespace doppio::detail
