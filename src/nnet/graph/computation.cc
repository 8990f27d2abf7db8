#include "nnet/graph/computation.h"

#include <algorithm>

#include "base/check.h"
#include "base/text.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet3/batch-norm.h"
#include "nnet/graph/fusions.h"

namespace doppio::detail {

/// Makes the operations of each vertex in turn.
class Computation::Builder {
 public:
  Builder(const Flow& flow, std::span<const Plan* const> sequences,
          const ComputationOptions& options, Computation* computation)
      : flow_(flow), plans_(sequences), options_(options), made_(*computation) {}

  void Add(int32 v) {
    const Vertex& vertex = flow_.Vertices()[v];
    std::vector<int32>& starts = starts_.emplace_back(1, 0);
    for (const Plan* plan : plans_) {
      starts.push_back(CheckedInt("the number of rows in a minibatch, with context,",
                                  starts.back() + std::ssize(plan->times[v]), 0, INT32_MAX));
    }
    std::optional<Operand>& place = made_.places_.emplace_back();
    if (Rows(v) == 0) return;
    if (vertex.kind == Vertex::kComputed) {
      WithLocation("the node " + Quote(vertex.name), [&] { place = Compute(v); });
      return;
    }
    place = made_.values_.Add(Rows(v), vertex.dim);
    if (vertex.kind == Vertex::kOnes) {
      made_.operations_.push_back(std::make_unique<FillWithOnes>(&made_.values_, place->value));
    } else {
      made_.input_labels_.at(v) = Labels(v);
    }
  }

 private:
  int32 Count() const { return static_cast<int32>(plans_.size()); }
  int32 Rows(int32 v) const { return starts_[v].back(); }

  /// The row of a sequence's i-th time.
  int32 Row(int32 v, int32 sequence, int32 i) const {
    const bool takes_turns =
        made_.takes_turns_ && !(options_.outputs_by_sequence && v == flow_.Output());
    return takes_turns ? i * Count() + sequence : starts_[v][sequence] + i;
  }

  std::vector<RowLabel> Labels(int32 v) const {
    std::vector<RowLabel> labels(Rows(v));
    for (int32 n = 0; n < Count(); ++n) {
      for (int32 i = 0; const int32 time : plans_[n]->times[v]) labels[Row(v, n, i++)] = {n, time};
    }
    return labels;
  }

  /// Nothing if no row has that read.
  std::optional<Operand> OperandOf(int32 v, size_t read, const Term& leaf) const {
    const std::optional<Operand>& source = made_.places_[leaf.source];
    if (!source) return std::nullopt;
    std::vector<int32> rows(Rows(v));
    for (int32 n = 0; n < Count(); ++n) {
      for (int32 i = 0; const int32 index : plans_[n]->reads[v][read]) {
        rows[Row(v, n, i++)] = index < 0 ? -1 : source->rows.At(Row(leaf.source, n, index));
      }
    }
    if (std::ranges::max(rows) < 0) return std::nullopt;
    return Operand{source->value, RowMap::Of(std::move(rows)), source->first_col + leaf.first_col,
                   leaf.cols, leaf.scale};
  }

  /// The frames of all taps, side by side.
  Operand InputOf(int32 v) {
    const Vertex& vertex = flow_.Vertices()[v];
    if (vertex.pooling) return made_.places_[vertex.input[0].source].value();
    std::vector<Operand> reads;
    std::vector<int32> first_cols;
    int32 width = 0;
    for (size_t t = 0; t < vertex.taps.size(); ++t) {
      const Tap& tap = vertex.taps[t];
      const Span wanted{tap.first_col, tap.cols ? tap.first_col + *tap.cols - 1 : kMaxDim};
      for (int32 start = 0; const Term& term : vertex.input) {
        Span own, used;
        ForEachLeaf(term, [&](const Term& leaf) {
          own = {start, start + leaf.cols - 1};
          used = own.Within(wanted);
          std::optional<Operand> read = OperandOf(v, t * vertex.leaves + leaf.number, leaf);
          if (!read || used.IsEmpty()) return;
          read->first_col += static_cast<int32>(used.first - own.first);
          read->cols = static_cast<int32>(used.Size());
          reads.push_back(std::move(*read));
          first_cols.push_back(width);
        });
        start += static_cast<int32>(own.Size());
        width = CheckedInt("the width of its taps", width + used.Size(), 0, 16 * kMaxDim);
      }
    }
    if (reads.size() == 1 && reads[0].rows.IsView() && reads[0].scale == 1 &&
        reads[0].cols == width) {
      return reads[0];
    }
    Operand out = made_.values_.Add(Rows(v), width);
    made_.operations_.push_back(std::make_unique<Gather>(&made_.values_, std::move(reads),
                                                         std::move(first_cols), out.value));
    return out;
  }

  Operand Compute(int32 v) {
    const Vertex& vertex = flow_.Vertices()[v];
    const Component* component = vertex.component;
    Operand in = InputOf(v);
    if (component == nullptr || component->IsIdentity(options_.mode)) return in;
    const std::vector<RowLabel> labels = Labels(v);
    std::unique_ptr<NodeMemo> memo =
        vertex.pooling ? component->NewMemo(options_.mode, Labels(vertex.input[0].source), labels)
                       : component->NewMemo(options_.mode, labels, labels);
    if (auto* norm = dynamic_cast<nnet3::Activation*>(memo.get()); norm && made_.padding_) {
      norm->Live() = made_.padding_->Add(labels);
    }
    Operand out = made_.values_.Add(Rows(v), vertex.dim);
    made_.operations_.push_back(std::make_unique<ApplyComponent>(
        &made_.values_, std::move(in), out.value, *component, options_.mode, std::move(memo)));
    if (component->Learns()) made_.operations_.back()->SetLearner(v);
    return out;
  }

  const Flow& flow_;
  std::span<const Plan* const> plans_;
  const ComputationOptions& options_;
  Computation& made_;
  /// For each vertex: the rows before each sequence if they lie end to end, and then all.
  std::vector<std::vector<int32>> starts_;
};

Computation::Computation(const Flow& flow, std::span<const Plan* const> sequences,
                         const ComputationOptions& options)
    : takes_turns_(!flow.Pools() &&
                   std::ranges::count(sequences, sequences[0]) == std::ssize(sequences)),
      values_(options.workspace) {
  if (options.lengths != nullptr) {
    const std::vector<int32>& times = sequences[0]->times.back();
    padding_.emplace(options.lengths, static_cast<int32>(times.size()),
                     times.size() > 1 ? times[1] - times[0] : 1);
  }
  Builder builder(flow, sequences, options, this);
  for (int32 v = 0; v <= flow.Output(); ++v) builder.Add(v);
  if (options.fuses) Fuse(options.mode, places_.back().value().value, &values_, &operations_);
  PlaceValues(options);
  for (const auto& operation : operations_) operation->Prepare();
  if (padding_) padding_->Prepare();
}

void Computation::PlaceValues(const ComputationOptions& options) {
  const bool trains = options.mode == NnetMode::kTraining;
  reuses_memory_ = options.workspace != nullptr || (!trains && options.fuses);
  std::vector<int32> readers(values_.Count());
  ++readers[places_.back().value().value];
  for (const auto& operation : operations_) {
    for (const Operand& read : operation->Reads()) ++readers[read.value];
  }
  const auto place = [&](int32 value, bool has_deriv) {
    values_[value].has_deriv = trains && (has_deriv || !options.fuses);
    values_.Place(value);
    if (!reuses_memory_) values_.Extend(value);
  };
  for (const int32 v : {Flow::kInput, Flow::kIvector}) {
    if (const std::optional<Operand>& input = places_[v]) place(input->value, false);
  }
  for (const auto& operation : operations_) {
    const auto has_deriv = [&](const Operand& read) { return values_[read.value].has_deriv; };
    place(operation->Out(),
          operation->Learner() || std::ranges::any_of(operation->Reads(), has_deriv));
    for (const Operand& read : operation->Reads()) {
      if (--readers[read.value] == 0 && reuses_memory_ && !trains) values_.Release(read.value);
    }
  }
}

void Computation::Forward(const Visit& before) {
  if (padding_) padding_->Mark();
  for (const int32 v : {Flow::kInput, Flow::kIvector}) {
    const std::optional<Operand>& input = places_[v];
    if (input && reuses_memory_) values_.Extend(input->value);
  }
  for (const auto& operation : operations_) {
    if (before && operation->Learner()) before(*operation);
    operation->Forward();
    if (reuses_memory_) values_.Extend(operation->Out());
  }
}

CuSubMatrix<float> Computation::BeginBackward() {
  const Operand& output = places_.back().value();
  values_.ForgetDerivs();
  values_.BeginDeriv(output);
  return values_.Deriv(output);
}

void Computation::Backward(const Visit& after) {
  for (auto operation = operations_.rbegin(); operation != operations_.rend(); ++operation) {
    if (!values_[(*operation)->Out()].has_deriv) continue;
    (*operation)->Backward();
    if (after && (*operation)->Learner()) after(**operation);
  }
}

}  // namespace doppio::detail
