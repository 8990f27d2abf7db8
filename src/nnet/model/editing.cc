#include "nnet/model/editing.h"

#include <limits>

#include "base/check.h"
#include "nnet/components/checks.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/components/nnet3/batch-norm.h"
#include "nnet/components/nnet3/dropout.h"
#include "nnet/components/nnet3/simple.h"
#include "nnet/model/net-parts.h"

namespace doppio::detail {
namespace {

int32 SizeOf(const CuMatrixBase<float>& params) { return params.NumRows() * params.NumCols(); }

/// The parameters of `second` after `first`.
CuMatrix<float> Composed(const FixedAffineComponent& first, const FixedAffineComponent& second) {
  CuMatrix<float> params(first.InputDim() + 1, second.OutputDim(), kUndefined);
  params.AddMatMat(1, first.Params(), kNoTrans, second.Weights(), kNoTrans, 0);
  params.Row(first.InputDim()).AddVec(1, second.Params().Row(second.InputDim()));
  return params;
}

/// Leaves the two as one in `first`, if it can. That is trained only if both were.
bool Merge(bool alike_only, std::unique_ptr<Component>& first, std::unique_ptr<Component>& second) {
  auto* lower = As<FixedAffineComponent>(first);
  auto* upper = As<FixedAffineComponent>(second);
  const bool lower_trained = As<TrainableComponent>(first) != nullptr;
  const bool upper_trained = As<TrainableComponent>(second) != nullptr;
  if (lower == nullptr || upper == nullptr) return false;
  if (alike_only ? !(lower_trained && upper_trained) : !(lower_trained || upper_trained))
    return false;
  (upper_trained ? lower : upper)->SetParams(Composed(*lower, *upper));
  if (!upper_trained) first.swap(second);
  return true;
}

}  // namespace

CuVector<float> GetParameters(const Nnet& nnet) {
  CuVector<float> all(CheckedInt("the number of parameters", nnet.NumParameters(), 0,
                                 std::numeric_limits<int32>::max()),
                      kUndefined);
  for (int32 first = 0; const Component* layer : NetParts::Learners(nnet)) {
    all.Range(first, SizeOf(layer->Parameters())).CopyRowsFromMat(layer->Parameters());
    first += SizeOf(layer->Parameters());
  }
  return all;
}

void SetParameters(const CuVectorBase<float>& parameters, Nnet* nnet) {
  for (int32 first = 0; const Component* layer : NetParts::Learners(*nnet)) {
    layer->Parameters().CopyRowsFromVec(parameters.Range(first, SizeOf(layer->Parameters())));
    first += SizeOf(layer->Parameters());
  }
}

std::vector<double> GetStatistics(const Nnet& nnet) {
  std::vector<double> all;
  for (const auto& component : NetParts::All(nnet)) {
    const Matrix<double> own(component->Statistics());
    for (int32 r = 0; r < own.NumRows(); ++r) {
      all.insert(all.end(), own.RowData(r), own.RowData(r) + own.NumCols());
    }
  }
  return all;
}

void SetStatistics(const std::vector<double>& statistics, Nnet* nnet) {
  const double* next = statistics.data();
  for (const auto& component : NetParts::All(*nnet)) {
    CuSubMatrix<double> own = component->Statistics();
    if (own.NumRows() == 0) continue;
    const SubMatrix<double> given(next, own.NumRows(), own.NumCols(), own.NumCols());
    own.CopyFromMat(Matrix<double>(Matrix<float>(given)));
    next += own.View().shape.Size();
  }
}

void ResetForTraining(Nnet* nnet) {
  CopyStatistics(nullptr, nnet);
  SetBatchNormTestMode(false, nnet);
  SetDropoutTestMode(false, nnet);
  const Flow flow = NetParts::FlowOf(*nnet);
  for (const Vertex& vertex : flow.Vertices()) {
    if (vertex.component != nullptr) vertex.component->Statistics().SetZero();
    if (auto* own = dynamic_cast<nnet3::Nonlinearity*>(vertex.component)) own->ClearDiagnostics();
  }
}

void SetLearningRate(float rate, Nnet* nnet) {
  for (Component* layer : NetParts::Learners(*nnet)) {
    layer->Update().learning_rate = rate * layer->Update().learning_rate_factor;
  }
}

void SetBatchNormTestMode(bool on, Nnet* nnet) {
  for (const auto& component : NetParts::All(*nnet)) {
    if (auto* norm = As<nnet3::BatchNorm>(component)) norm->test_mode = on;
  }
}

void SetDropoutTestMode(bool on, Nnet* nnet) {
  for (const auto& component : NetParts::All(*nnet)) {
    if (auto* dropout = As<nnet3::Masking>(component)) dropout->test_mode = on;
  }
}

void Truncate(int32 count, Nnet* nnet) {
  CheckedInt("the number of components to keep", count, 1, nnet->NumComponents());
  NetParts::Edit(nnet, [&](ComponentList& list) { list.resize(count); });
}

void RemoveDropout(Nnet* nnet) {
  if (nnet->Format() == NnetFormat::kNnet3) return;
  NetParts::Edit(nnet, [](ComponentList& list) {
    std::erase_if(list, [](const auto& each) { return each->Type() == DropoutComponent::kType; });
  });
}

void RemovePreconditioning(Nnet* nnet) {
  NetParts::Edit(nnet, [](ComponentList& list) {
    for (auto& component : list) {
      const auto* layer = As<TrainableComponent>(component);
      if (layer == nullptr || layer->Type() == AffineComponent::kType) continue;
      component = std::make_unique<AffineComponent>(layer->Params(), layer->Update().learning_rate);
    }
  });
}

void Collapse(bool alike_only, Nnet* nnet) {
  NetParts::Edit(nnet, [&](ComponentList& list) {
    for (size_t i = 0; i + 1 < list.size();) {
      if (Merge(alike_only, list[i], list[i + 1])) {
        list.erase(list.begin() + static_cast<int64>(i) + 1);
      } else {
        ++i;
      }
    }
  });
}

void CopyStatistics(const Nnet* from, Nnet* nnet) {
  if (from != nullptr && from->NumComponents() != nnet->NumComponents()) {
    Fail("it has {} components, but the net has {}", from->NumComponents(), nnet->NumComponents());
  }
  for (int32 i = 0; i < nnet->NumComponents(); ++i) {
    auto* to = As<NonlinearComponent>(NetParts::All(*nnet)[i]);
    if (to == nullptr) continue;
    to->Stats() = {};
    if (from == nullptr) continue;
    auto* source = As<NonlinearComponent>(NetParts::All(*from)[i]);
    if (source == nullptr || source->InputDim() != to->InputDim()) {
      Fail("its component {} is not like the net's", i);
    }
    to->Stats() = source->Stats();
  }
}

}  // namespace doppio::detail
