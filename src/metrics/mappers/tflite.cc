#include "metrics/mappers/tflite.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "base/check.h"

namespace doppio::detail {
namespace {

/// A place in a FlatBuffer, which holds a table or a vector. Location 0 is an empty vector.
class Node {
 public:
  Node(std::string_view bytes, int64 at) : bytes_(bytes), at_(at) {}

  static Node Root(std::string_view bytes) { return Node(bytes, 0).Follow(0); }

  template <class T>
  T Scalar(int field) const {
    const int64 at = FieldAt(field);
    return at == 0 ? 0 : Read<T>(at);
  }

  Node Child(int field) const {
    const int64 at = FieldAt(field);
    return at == 0 ? Node(bytes_, 0) : Follow(at);
  }

  int64 Size() const { return at_ == 0 ? 0 : Read<uint32>(at_); }

  Node operator[](int64 i) const {
    if (i < 0 || i >= Size()) Fail("the list at byte {} has no item {}", at_, i);
    return Follow(at_ + 4 + 4 * i);
  }

  /// The bytes of a vector whose items have `width` each.
  std::string_view Bytes(int64 width = 1) const { return Span(at_ + 4, Size() * width); }

 private:
  std::string_view Span(int64 at, int64 size) const {
    if (at < 0 || at + size > std::ssize(bytes_)) {
      Fail("is cut short or damaged: it refers to byte {} of {}", at + size, bytes_.size());
    }
    return bytes_.substr(at, size);
  }

  template <class T>
  T Read(int64 at) const {
    T value{};
    Span(at, sizeof(T)).copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
  }

  Node Follow(int64 at) const { return {bytes_, at + Read<uint32>(at)}; }

  /// 0 if the field is absent.
  int64 FieldAt(int field) const {
    const int64 directory = at_ - Read<int32>(at_);
    const int64 entry = 4 + 2 * field;
    const uint16 offset = entry < Read<uint16>(directory) ? Read<uint16>(directory + entry) : 0;
    return offset == 0 ? 0 : at_ + offset;
  }

  std::string_view bytes_;
  int64 at_;
};

template <class T>
std::vector<T> As(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

// The numbers of the fields in TensorFlow Lite's schema.
enum ModelField { kOperatorCodes = 1, kSubgraphs = 2, kBuffers = 4, kSignatures = 7 };
enum CodeField { kOldCode = 0, kCode = 3 };
enum SubgraphField { kTensors = 0, kOperators = 3 };
enum TensorField { kElementType = 1, kBuffer = 2 };
enum OperatorField { kCodeIndex = 0, kInputs = 1, kOutputs = 2 };
enum SignatureField { kNamedInputs = 0, kNamedOutputs = 1 };
enum NameField { kName = 0, kTensor = 1 };

}  // namespace

TfliteGraph::TfliteGraph(std::string bytes) : bytes_(std::move(bytes)) {
  if (bytes_.size() < 8 || bytes_.compare(4, 4, "TFL3") != 0) Fail("is not a TensorFlow Lite file");
  // Lists that overlap could otherwise make a small file take any amount of memory.
  size_t copied = 0;
  const auto take = [&](std::string_view part) {
    copied += part.size();
    if (copied > bytes_.size()) Fail("is damaged: its lists overlap");
    return part;
  };
  const Node model = Node::Root(bytes_);
  const Node operators = model.Child(kSubgraphs)[0].Child(kOperators);
  for (int64 i = 0; i < operators.Size(); ++i) {
    const Node op = operators[i];
    const Node code = model.Child(kOperatorCodes)[op.Scalar<uint32>(kCodeIndex)];
    operators_.push_back({std::max<int32>(code.Scalar<int8>(kOldCode), code.Scalar<int32>(kCode)),
                          As<int32>(take(op.Child(kInputs).Bytes(4))),
                          As<int32>(take(op.Child(kOutputs).Bytes(4)))});
    for (const int32 tensor : operators_.back().outputs) makers_[tensor] = i;
  }
  const Node signature = model.Child(kSignatures)[0];
  const Node inputs = signature.Child(kNamedInputs);
  for (int64 i = 0; i < inputs.Size(); ++i) {
    input_names_[inputs[i].Scalar<int32>(kTensor)] = take(inputs[i].Child(kName).Bytes());
  }
  output_ = signature.Child(kNamedOutputs)[0].Scalar<int32>(kTensor);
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
  const Node model = Node::Root(bytes_);
  const Node entry = model.Child(kSubgraphs)[0].Child(kTensors)[tensor];
  std::vector<float> values =
      As<float>(model.Child(kBuffers)[entry.Scalar<uint32>(kBuffer)].Child(0).Bytes());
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
