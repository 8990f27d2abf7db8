/// Reading TensorFlow Lite files, as far as ViSQOL's lattice model needs.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

/// The graph of a TensorFlow Lite file, for reading a model's parameters. Tensors go by number. A
/// call throws if the file is damaged or lacks what is asked for.
class TfliteGraph {
 public:
  enum Type {
    kAdd = 0,
    kConcatenation = 2,
    kFullyConnected = 9,
    kMul = 18,
    kRelu = 19,
    kReshape = 22,
    kSub = 41,
    kSplit = 49,
    kCast = 53,
    kMinimum = 57,
    kExpandDims = 70,
    kEqual = 71,
    kAbs = 101,
    kBatchMatMul = 126,
  };

  struct Operator {
    int32 type;
    std::vector<int32> inputs;
    std::vector<int32> outputs;

    int32 Input(size_t i) const;
  };

  static constexpr size_t kMaxBytes = size_t{64} << 20;

  explicit TfliteGraph(std::string bytes);

  /// The operator that makes a tensor.
  const Operator& Maker(int32 tensor) const;
  const Operator& Maker(int32 tensor, Type type) const;

  /// The values of a constant tensor of floats, which must be finite.
  std::vector<float> Floats(int32 tensor) const;

  /// The name that the model's first signature gives an input tensor.
  const std::string& InputName(int32 tensor) const;
  int32 Output() const { return output_; }

 private:
  std::string bytes_;
  std::vector<Operator> operators_;
  std::map<int32, size_t> makers_;
  std::map<int32, std::string> input_names_;
  int32 output_;
};

}  // namespace doppio::detail
