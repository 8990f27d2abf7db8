// The backward pass of every kind of component and descriptor, against finite differences.

#include <set>

#include "base/text.h"
#include "doppio/base/random.h"
#include "nnet/frames.h"
#include "nnet/graph/computation.h"
#include "nnet/model/net-parts.h"

namespace doppio::test {
namespace {

using detail::Flow;
using detail::NetParts;

/// The objective of three sequences in training, which is the output times fixed noise.
class Probe {
 public:
  Probe(const Nnet& nnet, int32 stride, bool fuses)
      : flow_(NetParts::FlowOf(nnet)),
        plan_(flow_, {{-nnet.LeftContext(), 3 * stride + nnet.RightContext()}, {0, 0}, 4, stride}),
        computation_(flow_, std::array{&plan_, &plan_, &plan_},
                     {.mode = NnetMode::kTraining, .fuses = fuses}),
        weights_(computation_.Output().NumRows(), nnet.OutputDim()) {
    SeedRandom(1);
    weights_.SetRandn();
    computation_.Value(Flow::kInput).SetRandn();
    if (nnet.IvectorDim() > 0) computation_.Value(Flow::kIvector).SetRandn();
  }

  double Objective() {
    SeedRandom(2);  // For the same masks.
    computation_.Forward();
    return TraceMatMat(ToHost(computation_.Output()), ToHost(weights_), kTrans);
  }

  std::map<const Component*, CuMatrix<float>> Gradients() {
    Objective();
    computation_.BeginBackward().CopyFromMat(weights_);
    std::map<const Component*, CuMatrix<float>> sums;
    computation_.Backward([&](detail::Operation& learner) {
      const Component* component = flow_.Vertices()[learner.Learner().value()].component;
      CuMatrix<float> own(component->Parameters());
      learner.Gradient(&own);
      sums.try_emplace(component, own.NumRows(), own.NumCols()).first->second.AddMat(1, own);
    });
    return sums;
  }

  /// Along a few random directions.
  void ExpectSlopes(CuSubMatrix<float> at, const CuMatrixBase<float>& gradient) {
    constexpr float kStep = 1e-3F;
    const CuMatrix<float> start(at);
    EXPECT_GT(gradient.FrobeniusNorm(), 0.01);
    for (uint64 seed = 10; seed < 13; ++seed) {
      SeedRandom(seed);
      CuMatrix<float> direction(at.NumRows(), at.NumCols());
      direction.SetRandn();
      double slope = 0;
      for (const float step : {kStep, -kStep}) {
        at.AddMat(step, direction);
        slope += Objective() / (2 * step);
        at.CopyFromMat(start);
      }
      EXPECT_NEAR(slope, TraceMatMat(direction, gradient, kTrans), 0.01 * gradient.FrobeniusNorm());
    }
  }

  detail::Computation& Passes() { return computation_; }

 private:
  Flow flow_;
  detail::Plan plan_;
  detail::Computation computation_;
  CuMatrix<float> weights_;
};

class Gradients : public OnBoth {
 protected:
  /// The plain operations are held to finite differences, and the fused ones to those.
  void Check(const std::string& config, int32 stride = 1) {
    SCOPED_TRACE(config);
    SeedRandom(3);
    const Nnet nnet = Nnet::FromConfig(WriteFile("net.config", config));
    for (const auto& component : NetParts::All(nnet)) tested.emplace(component->Type());
    Probe plain(nnet, stride, /*fuses=*/false), fused(nnet, stride, /*fuses=*/true);
    const auto gradients = plain.Gradients();
    ASSERT_EQ(gradients.size(), NetParts::Learners(nnet).size());
    plain.ExpectSlopes(plain.Passes().Value(Flow::kInput),
                       CuMatrix<float>(plain.Passes().Deriv(Flow::kInput)));
    for (const auto& [component, gradient] : gradients)
      plain.ExpectSlopes(component->Parameters(), gradient);
    EXPECT_NEAR(fused.Objective(), plain.Objective(), 1e-3);
    for (const auto& [component, gradient] : fused.Gradients()) {
      EXPECT_LE(RelativeError(ToHost(gradient), ToHost(gradients.at(component))), 1e-4);
    }
  }

  /// The error for an unknown type lists them all.
  void ExpectAllTested(const std::string& config) {
    const std::string error = ErrorOf([&] { NetOf(config); });
    const std::string list = error.substr(error.find("the types are ") + 14);
    for (const std::string_view type : detail::Split(list, ", ")) {
      if (type != "CubeComponent") EXPECT_TRUE(tested.contains(std::string(type))) << type;
    }
  }

  static std::string Below() {
    return Input(3) + Layer("x", "input", "Affine", "input-dim=3 output-dim=6 bias-stddev=0.3");
  }

  std::set<std::string> tested;
};

TEST_P(Gradients, OfEveryComponentOfNnet2) {
  WriteFile("w.mat", "[ 1 2 3 4 5 6 7\n -1 0 2 1 -3 1 0 ]\n");
  WriteFile("s.vec", "[ 1 -2 3 0.5 2 1 ]\n");
  for (const char* line :
       {"SpliceComponent input-dim=6 context=-2:-1:0:3",
        "SpliceComponent input-dim=6 context=-1:1 const-component-dim=2",
        "AffineComponentPreconditioned input-dim=6 output-dim=2",
        "AffineComponentPreconditionedOnline input-dim=6 output-dim=2",
        "FixedAffineComponent matrix=w.mat", "FixedScaleComponent scales=s.vec",
        "PnormComponent input-dim=6 output-dim=2 p=3",
        "PnormComponent input-dim=6 output-dim=3\nNormalizeComponent dim=3",
        "MaxoutComponent input-dim=6 output-dim=3", "SigmoidComponent dim=6", "TanhComponent dim=6",
        "RectifiedLinearComponent dim=6", "DropoutComponent dim=6 dropout-scale=0.3",
        "SoftmaxComponent dim=6", "SumGroupComponent sizes=1:3:2"}) {
    Check(std::string("AffineComponent input-dim=3 output-dim=6 bias-stddev=0.3\n") + line);
  }
  ExpectAllTested("Unknown dim=1");
}

TEST_P(Gradients, OfEveryComponentOfNnet3) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"FixedAffine", "input-dim=6 output-dim=2"},
      {"NaturalGradientAffine", "input-dim=6 output-dim=4"},
      {"Linear", "input-dim=6 output-dim=4"},
      {"Tdnn", "input-dim=6 output-dim=4 time-offsets=2,-1"},
      {"Tdnn", "input-dim=6 output-dim=20 time-offsets=-3,0,1,2 use-bias=false"},
      {"TimeHeightConvolution",
       "num-filters-in=2 num-filters-out=3 height-in=3 height-out=2 height-subsample-out=2 "
       "time-offsets=-1,0,1 height-offsets=-1,0,1 required-time-offsets=0 bias-stddev=1"},
      {"ScaleAndOffset", "dim=6 block-dim=3"},
      {"BatchNorm", "dim=6 target-rms=0.5"},
      {"BatchNorm", "dim=6 block-dim=2"},
      {"Normalize", "dim=6 target-rms=2"},
      {"Normalize", "dim=6 block-dim=3 add-log-stddev=true"},
      {"RectifiedLinear", "dim=6"},
      {"Sigmoid", "dim=6"},
      {"Tanh", "dim=6"},
      {"Softmax", "dim=6"},
      {"LogSoftmax", "dim=6"},
      {"Pnorm", "input-dim=6 output-dim=2"},
      {"NoOp", "dim=6"},
      {"Dropout", "dim=6 dropout-proportion=0.3"},
      {"GeneralDropout", "dim=6 block-dim=3 time-period=2 dropout-proportion=0.3"},
      {"GeneralDropout", "dim=6 specaugment-max-proportion=0.6 specaugment-max-regions=2"},
      {"SpecAugmentTimeMask", "dim=6 time-mask-max-frames=2"},
      {"Permute", "column-map=5,0,1,3,2,4"},
      {"FixedScale", "dim=6 scale=-2"}};
  for (const auto& [type, options] : cases)
    Check(Below() + Layer("y", "x", type, options) + Output("y"));
  for (const bool deviations : {false, true}) {
    Check(Below() +
          Layer("sums", "x", "StatisticsExtraction",
                fmt::format("input-dim=6 output-period=2 include-variance={}", deviations)) +
          Layer("y", "sums", "StatisticsPooling",
                fmt::format("input-dim={} input-period=2 left-context=2 right-context=4 "
                            "num-log-count-features=1 output-stddevs={}",
                            deviations ? 13 : 7, deviations)) +
          Output("Append(x, Round(y, 2))"));
  }
  ExpectAllTested("component name=c type=Unknown");
}

TEST_P(Gradients, OfEveryDescriptor) {
  const std::string below = Below() + Layer("y", "x", "Tanh", "dim=6") +
                            "input-node name=ivector dim=2\n"
                            "dim-range-node name=part input-node=y dim-offset=1 dim=2\n";
  for (const char* descriptor : {"Append(x, Offset(y, -2), Const(2, 3), Offset(part, 1))",
                                 "Sum(x, Scale(-0.5, Offset(y, 1)), Const(1, 6))",
                                 "Append(Round(x, 3), ReplaceIndex(y, t, 1))",
                                 "Append(x, IfDefined(Offset(y, -2)), IfDefined(Offset(y, 90)))",
                                 "Failover(Offset(x, 2), Scale(2, y))", "part"}) {
    for (const int32 stride : {1, 3}) {
      Check(below + Output(fmt::format("Append({}, ReplaceIndex(ivector, t, 0))", descriptor)),
            stride);
    }
  }
}

TEST_P(Gradients, OfAComponentThatTwoNodesShare) {
  Check(Below() + Layer("y", "x", "Tdnn", "input-dim=6 output-dim=6 time-offsets=-1,0") +
        "component-node name=z component=y input=y\n" + Output("z"));
}

/// Tanh stands in for the ReLU where finite differences would meet too many of its corners.
TEST_P(Gradients, OfATdnnf) {
  for (const int32 stride : {1, 3}) {
    std::string config = Tdnnf(3, 5, 8, 4, {1, 0, 3}, 0.2F);
    SeedRandom(3);
    const Nnet nnet = NetOf(config);
    const auto gradients = Probe(nnet, stride, /*fuses=*/false).Gradients();
    for (const auto& [component, gradient] : Probe(nnet, stride, /*fuses=*/true).Gradients()) {
      EXPECT_LE(RelativeError(ToHost(gradient), ToHost(gradients.at(component))), 1e-4);
    }
    for (size_t at = 0; (at = config.find("RectifiedLinear")) != std::string::npos;)
      config.replace(at, 15, "Tanh");
    Check(config, stride);
  }
}

DOPPIO_RUN_ON_BOTH(Gradients);

}  // namespace
}  // namespace doppio::test
