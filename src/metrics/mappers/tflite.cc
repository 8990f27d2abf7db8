#include "metrics/mappers/tflite.h"

#include <flatbuffers/flatbuffers.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "base/check.h"

namespace doppio::detail {
namespace {

/// A table of the FlatBuffer. With no schema compiled in, each field is verified as it is read.
class FlatTable {
 public:
  static FlatTable Root(const std::string& bytes, flatbuffers::Verifier* verifier) {
    Require(verifier->VerifyOffset(0) != 0);
    return {flatbuffers::GetRoot<flatbuffers::Table>(bytes.data()), verifier};
  }

  /// 0 if the field is absent.
  template <class T>
  T Scalar(uint16 field) const {
    Require(table_->VerifyField<T>(*verifier_, flatbuffers::FieldIndexToOffset(field), sizeof(T)));
    return table_->GetField<T>(flatbuffers::FieldIndexToOffset(field), 0);
  }

  /// Empty if the field is absent.
  template <class T>
  std::span<const T> Array(uint16 field) const {
    const flatbuffers::Vector<T>* vector = VectorOf<T>(field);
    if (vector == nullptr) return {};
    return {vector->data(), vector->size()};
  }

  /// For a field that is a list of tables.
  uint32 Count(uint16 field) const { return flatbuffers::VectorLength(VectorOf<Link>(field)); }
  FlatTable Item(uint16 field, uint32 i) const {
    if (i >= Count(field)) Fail("is damaged: a list has no item {}", i);
    return {VectorOf<Link>(field)->Get(i), verifier_};
  }

 private:
  using Link = flatbuffers::Offset<flatbuffers::Table>;

  FlatTable(const flatbuffers::Table* table, flatbuffers::Verifier* verifier)
      : table_(table), verifier_(verifier) {
    Require(table->VerifyTableStart(*verifier) && verifier->EndTable());
  }

  static void Require(bool is_sound) {
    if (!is_sound) Fail("is cut short or damaged");
  }

  template <class T>
  const flatbuffers::Vector<T>* VectorOf(uint16 field) const {
    const flatbuffers::voffset_t offset = flatbuffers::FieldIndexToOffset(field);
    Require(table_->VerifyOffset(*verifier_, offset));
    const auto* vector = table_->GetPointer<const flatbuffers::Vector<T>*>(offset);
    Require(verifier_->VerifyVector(vector));
    return vector;
  }

  const flatbuffers::Table* table_;
  flatbuffers::Verifier* verifier_;
};

flatbuffers::Verifier VerifierOf(const std::string& bytes) {
  return {reinterpret_cast<const uint8*>(bytes.data()), bytes.size()};
}

// The numbers of the fields in TensorFlow Lite's schema.
enum ModelField { kOperatorCodes = 1, kSubgraphs = 2, kBuffers = 4, kSignatures = 7 };
enum CodeField { kOldCode = 0, kCode = 3 };
enum SubgraphField { kTensors = 0, kOperators = 3 };
enum TensorField { kElementType = 1, kBuffer = 2 };
enum BufferField { kData = 0 };
enum OperatorField { kCodeIndex = 0, kInputs = 1, kOutputs = 2 };
enum SignatureField { kNamedInputs = 0, kNamedOutputs = 1 };
enum NameField { kName = 0, kTensor = 1 };

}  // namespace

TfliteGraph::TfliteGraph(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.size() < 8 || !flatbuffers::BufferHasIdentifier(bytes_.data(), "TFL3")) {
    Fail("is not a TensorFlow Lite file");
  }
  // Lists that overlap could otherwise make a small file take any amount of memory.
  size_t copied = 0;
  const auto take = [&]<class T>(std::span<const T> list) {
    copied += list.size_bytes();
    if (copied > bytes_.size()) Fail("is damaged: its lists overlap");
    return std::vector<T>(list.begin(), list.end());
  };
  flatbuffers::Verifier verifier = VerifierOf(bytes_);
  const FlatTable model = FlatTable::Root(bytes_, &verifier);
  const FlatTable subgraph = model.Item(kSubgraphs, 0);
  for (uint32 i = 0; i < subgraph.Count(kOperators); ++i) {
    const FlatTable op = subgraph.Item(kOperators, i);
    const FlatTable code = model.Item(kOperatorCodes, op.Scalar<uint32>(kCodeIndex));
    operators_.push_back({std::max<int32>(code.Scalar<int8>(kOldCode), code.Scalar<int32>(kCode)),
                          take(op.Array<int32>(kInputs)), take(op.Array<int32>(kOutputs))});
    for (const int32 tensor : operators_.back().outputs) makers_[tensor] = i;
  }
  const FlatTable signature = model.Item(kSignatures, 0);
  for (uint32 i = 0; i < signature.Count(kNamedInputs); ++i) {
    const FlatTable input = signature.Item(kNamedInputs, i);
    const std::vector<char> name = take(input.Array<char>(kName));
    input_names_[input.Scalar<int32>(kTensor)].assign(name.begin(), name.end());
  }
  output_ = signature.Item(kNamedOutputs, 0).Scalar<int32>(kTensor);
}

int32 TfliteGraph::Operator::Input(size_t i) const {
  if (i >= inputs.size()) Fail("an operator of type {} has only {} inputs", type, inputs.size());
  return inputs[i];
}

const TfliteGraph::Operator& TfliteGraph::Maker(int32 tensor) const {
  const auto maker = makers_.find(tensor);
  if (maker == makers_.end()) Fail("no operator makes tensor {}", tensor);
  return operators_[maker->second];
}

const TfliteGraph::Operator& TfliteGraph::Maker(int32 tensor, Type type) const {
  const Operator& op = Maker(tensor);
  if (op.type == type) return op;
  Fail("tensor {} comes from an operator of type {}, not {}", tensor, op.type, int32{type});
}

std::vector<float> TfliteGraph::Floats(int32 tensor) const {
  flatbuffers::Verifier verifier = VerifierOf(bytes_);
  const FlatTable model = FlatTable::Root(bytes_, &verifier);
  const FlatTable entry = model.Item(kSubgraphs, 0).Item(kTensors, tensor);
  const auto bytes = model.Item(kBuffers, entry.Scalar<uint32>(kBuffer)).Array<char>(kData);
  std::vector<float> values(bytes.size() / sizeof(float));
  std::copy_n(bytes.begin(), sizeof(float) * values.size(), reinterpret_cast<char*>(values.data()));
  if (entry.Scalar<int8>(kElementType) != 0 || values.empty() ||
      !std::ranges::all_of(values, [](float x) { return std::isfinite(x); })) {
    Fail("tensor {} is not a constant of finite floats", tensor);
  }
  return values;
}

const std::string& TfliteGraph::InputName(int32 tensor) const {
  const auto name = input_names_.find(tensor);
  if (name == input_names_.end()) Fail("tensor {} is not an input", tensor);
  return name->second;
}

}  // namespace doppio::detail
