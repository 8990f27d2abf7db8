// The file unrolls a calibrated lattice ensemble into thousands of operators. This reads the
// parameters back out of them, and evaluates the ensemble in double.

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/check.h"
#include "base/text.h"
#include "io/stream/input.h"
#include "metrics/mappers/mappers.h"
#include "metrics/mappers/tflite.h"

namespace doppio::detail {
namespace {

using Graph = TfliteGraph;

constexpr int32 kBands = 21;
constexpr const char* kFeatureNames[] = {"fvnsim", "fvnsim10_", "fstdnsim", "fvdegenergy"};

/// Piecewise-linear functions of one input, which share their knots.
struct Calibrator {
  std::vector<float> knots;
  std::vector<float> slopes;
  std::vector<float> weights;  ///< for each function, a bias and one for each knot

  size_t Outputs() const { return weights.size() / (knots.size() + 1); }

  double operator()(size_t output, double x) const {
    const float* w = &weights[output * (knots.size() + 1)];
    double sum = w[0];
    for (size_t j = 0; j < knots.size(); ++j) {
      sum += w[j + 1] * std::clamp((x - knots[j]) * slopes[j], 0.0, 1.0);
    }
    return sum;
  }
};

struct Feature {
  size_t index;  ///< in the order of kFeatureNames and bands; after those comes tau
  Calibrator calibrator;
  std::optional<float> missing;
  std::vector<float> outputs_if_missing;
};

struct Axis {
  size_t feature;
  size_t output;
};

struct Lattice {
  std::vector<Axis> axes;  ///< the first is the highest bit of a corner's number
  std::vector<float> corners;
  double weight;
};

class Ensemble {
 public:
  explicit Ensemble(const Graph& graph) {
    int32 input = 0;
    last_ = ReadCalibrator(graph, graph.Output(), &input);
    const Graph::Operator& sum = graph.Maker(input, Graph::kFullyConnected);
    const std::vector<int32>& parts = graph.Maker(sum.Input(0), Graph::kConcatenation).inputs;
    const std::vector<float> weights = Take(graph, sum.Input(1));
    if (weights.size() != parts.size()) Fail("the lattices and their weights differ in number");
    for (size_t i = 0; i < parts.size(); ++i) {
      const Graph::Operator& product = graph.Maker(parts[i], Graph::kFullyConnected);
      Lattice lattice{{}, Take(graph, product.Input(1)), weights[i]};
      ReadAxes(graph, product.Input(0), 0, &lattice.axes);
      if (lattice.corners.size() != size_t{1} << lattice.axes.size()) {
        Fail("a lattice has {} axes and {} corners", lattice.axes.size(), lattice.corners.size());
      }
      lattices_.push_back(std::move(lattice));
    }
  }

  double operator()(const VisqolResult& result) const {
    std::vector<float> inputs;
    for (const auto* bands :
         {&result.fvnsim, &result.fvnsim10, &result.fstdnsim, &result.fvdegenergy}) {
      inputs.insert(inputs.end(), bands->begin(), bands->end());
    }
    inputs.push_back(0.5);  // tau, the quantile of listeners
    double sum = 0;
    std::vector<double> table;
    for (const Lattice& lattice : lattices_) {
      table.assign(lattice.corners.begin(), lattice.corners.end());
      size_t half = table.size();
      for (const auto& [f, output] : lattice.axes) {
        const Feature& feature = features_[f];
        const float x = inputs[feature.index];
        const double t = x == feature.missing ? feature.outputs_if_missing[output]
                                              : feature.calibrator(output, x);
        const double low = 1 - std::min(std::abs(t), 1.0),
                     high = 1 - std::min(std::abs(t - 1), 1.0);
        half /= 2;
        for (size_t i = 0; i < half; ++i) table[i] = low * table[i] + high * table[half + i];
      }
      sum += lattice.weight * table[0];
    }
    return last_(0, sum);
  }

 private:
  std::vector<float> Take(const Graph& graph, int32 tensor) {
    std::vector<float> values = graph.Floats(tensor);
    parameters_ += values.size();
    if (parameters_ * sizeof(float) > Graph::kMaxBytes) Fail("has too many parameters");
    return values;
  }

  Calibrator ReadCalibrator(const Graph& graph, int32 tensor, int32* input) {
    const Graph::Operator& sum = graph.Maker(tensor, Graph::kFullyConnected);
    const int32 ramps = graph.Maker(sum.Input(0), Graph::kConcatenation).Input(1);
    const int32 capped = graph.Maker(ramps, Graph::kRelu).Input(0);
    const Graph::Operator& scale =
        graph.Maker(graph.Maker(capped, Graph::kMinimum).Input(0), Graph::kMul);
    const Graph::Operator& shift = graph.Maker(scale.Input(0), Graph::kSub);
    *input = shift.Input(0);
    Calibrator calibrator{Take(graph, shift.Input(1)), Take(graph, scale.Input(1)),
                          Take(graph, sum.Input(1))};
    if (calibrator.slopes.size() != calibrator.knots.size() ||
        calibrator.weights.size() % (calibrator.knots.size() + 1) != 0) {
      Fail("the sizes of the calibrator of tensor {} do not agree", tensor);
    }
    return calibrator;
  }

  static size_t IndexOf(const std::string& name) {
    size_t index = 0;
    for (const char* family : kFeatureNames) {
      for (int32 b = 0; b < kBands; ++b, ++index) {
        if (name == family + std::to_string(b)) return index;
      }
    }
    if (name != "tau") Fail("has an unknown input, {}", Quote(name));
    return index;
  }

  Feature ReadFeature(const Graph& graph, const Graph::Operator& split) {
    Feature feature{};
    int32 calibrated = split.Input(1);
    if (const Graph::Operator& choice = graph.Maker(calibrated); choice.type == Graph::kAdd) {
      const Graph::Operator& fallback = graph.Maker(choice.Input(0), Graph::kMul);
      const int32 is_missing = graph.Maker(fallback.Input(0), Graph::kCast).Input(0);
      feature.missing = Take(graph, graph.Maker(is_missing, Graph::kEqual).Input(1)).front();
      feature.outputs_if_missing = Take(graph, fallback.Input(1));
      calibrated = graph.Maker(choice.Input(1), Graph::kMul).Input(1);
    }
    int32 input = 0;
    feature.calibrator = ReadCalibrator(graph, calibrated, &input);
    feature.index = IndexOf(graph.InputName(graph.Maker(input, Graph::kExpandDims).Input(0)));
    const size_t outputs = split.outputs.size();
    if (feature.calibrator.Outputs() != outputs ||
        (feature.missing && feature.outputs_if_missing.size() != outputs)) {
      Fail("the calibrator of tensor {} does not have {} outputs", calibrated, outputs);
    }
    return feature;
  }

  /// The leaves of a tree of outer products, from left to right.
  void ReadAxes(const Graph& graph, int32 tensor, int depth, std::vector<Axis>* axes) {
    if (depth > 100 || axes->size() >= 20) Fail("a lattice is too deep, at tensor {}", tensor);
    const Graph::Operator& op = graph.Maker(tensor);
    const bool is_product = op.type == Graph::kMul || op.type == Graph::kBatchMatMul;
    if (is_product || op.type == Graph::kReshape || op.type == Graph::kExpandDims) {
      ReadAxes(graph, op.Input(0), depth + 1, axes);
      if (is_product) ReadAxes(graph, op.Input(1), depth + 1, axes);
      return;
    }
    int32 source = graph.Maker(tensor, Graph::kSub).Input(1);
    for (const Graph::Type type : {Graph::kMinimum, Graph::kAbs, Graph::kSub}) {
      source = graph.Maker(source, type).Input(0);
    }
    const Graph::Operator& split = graph.Maker(source, Graph::kSplit);
    const auto [known, is_new] = feature_of_split_.try_emplace(split.outputs[0], features_.size());
    if (is_new) features_.push_back(ReadFeature(graph, split));
    const size_t output = std::ranges::find(split.outputs, source) - split.outputs.begin();
    if (output >= features_[known->second].calibrator.Outputs()) {
      Fail("two operators make tensor {}", split.outputs[0]);
    }
    axes->push_back({known->second, output});
  }

  std::vector<Feature> features_;
  std::vector<Lattice> lattices_;
  Calibrator last_;
  std::map<int32, size_t> feature_of_split_;
  size_t parameters_ = 0;
};

}  // namespace

Mapper ReadLattice(const std::filesystem::path& path) {
  std::string bytes = ReadWholeFile(path, Graph::kMaxBytes);
  return WithLocation(path.string() + ": not a lattice model for speech mode",
                      [&] { return Ensemble(Graph(std::move(bytes))); });
}

}  // namespace doppio::detail
