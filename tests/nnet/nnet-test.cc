// Configs, model files, and the forward and backward passes.

#include "doppio/nnet/nnet.h"

#include <fmt/core.h>

#include <map>

#include "doppio/nnet/acoustic-model.h"
#include "doppio/nnet/inference.h"
#include "io/stream/files.h"
#include "io/stream/input.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/graph/computation.h"
#include "nnet/model/net-parts.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using detail::NetParts;

using KaldiNet = OnBothWithReference;
using Config = Test;

Nnet ReadNet(const std::string& name) {
  return detail::ReadKaldiObject<Nnet>(Reference("nnet/" + name));
}

/// Kaldi's matrices around each component.
class Trace {
 public:
  explicit Trace(const std::string& name) {
    for (auto& [key, matrix] : ReadArchive(Reference("nnet/" + name)))
      matrices_[key] = std::move(matrix);
  }

  const Matrix<double>& Get(const char* kind, size_t i) const {
    return matrices_.at(fmt::format("{}-{:02}", kind, i));
  }
  const Matrix<double>& Input(size_t i) const {
    return i == 0 ? matrices_.at("input") : Get("out", i - 1);
  }
  const Matrix<double>& Deriv(size_t i) const {
    return matrices_.contains(fmt::format("out-{:02}", i)) ? Get("inderiv", i)
                                                           : matrices_.at("output-deriv");
  }

 private:
  std::map<std::string, Matrix<double>> matrices_;
};

void CheckTrace(const Nnet& nnet, const Trace& trace) {
  constexpr double kTolerance = 3e-5;
  const int32 count = nnet.NumComponents();
  const int32 frames = trace.Input(count).NumRows();
  const detail::Flow flow = NetParts::FlowOf(nnet);
  const detail::Plan plan(flow, {detail::Span::All(), {}, frames});
  detail::Computation computation(flow, std::array{&plan},
                                  {.mode = NnetMode::kTraining, .fuses = false});
  computation.Value(detail::Flow::kInput).CopyFromMat(trace.Input(0));
  computation.Forward();
  computation.BeginBackward().CopyFromMat(trace.Deriv(count));
  computation.Backward();
  for (int32 i = 0; i < count; ++i) {
    SCOPED_TRACE(i);
    const int32 own = detail::Flow::kOnes + 1 + i, below = i == 0 ? detail::Flow::kInput : own - 1;
    EXPECT_LE(RelativeError(ToHost(computation.Value(own)), trace.Input(i + 1)), kTolerance);
    EXPECT_LE(RelativeError(ToHost(computation.Deriv(below)), trace.Deriv(i)), kTolerance);
  }
}

TEST_P(KaldiNet, FilesComeBackByteForByte) {
  for (const char* name : {"pnorm.raw", "mixed.raw", "train/sgd-21.raw", "train/batch-21.raw"}) {
    EXPECT_TRUE(Bytes(ReadNet(name), true) == ReadFile(Reference("nnet") / name)) << name;
  }
  for (const std::string name : {"pnorm.raw", "mixed.raw", "pnorm.mdl"}) {
    const std::string text = ReadFile(Reference("nnet/" + name + ".txt"));
    const auto binary = ReadObject<AcousticModel>(Reference("nnet/" + name));
    EXPECT_TRUE(Bytes(binary, true) == ReadFile(Reference("nnet/" + name))) << name;
    EXPECT_TRUE(Bytes(binary, false) == text) << name;
    EXPECT_TRUE(Bytes(Parse<AcousticModel>(text), false) == text) << name;
  }
}

TEST_P(KaldiNet, OutputsMatch) {
  const Nnet nnet = ReadNet("pnorm.raw");
  const Archive inputs = ReadArchive(Reference("nnet/input.ark"));
  const Archive outputs = ReadArchive(Reference("nnet/output.ark"));
  std::map<std::string, Matrix<double>> logs;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Matrix<double>& output = logs[inputs[i].first] =
        ToHost(nnet.Compute(CuMatrix<float>(inputs[i].second)));
    EXPECT_LE(AbsoluteErrors(output, outputs[i].second).Max(), 1e-5);
    output.ApplyLog();
  }
  for (const auto& [key, expected] : ReadArchive(Reference("nnet/output-log-nopad.ark"))) {
    EXPECT_LE(AbsoluteErrors(logs.at(key).RowRange(2, expected.NumRows()), expected).Max(), 5e-5);
  }
}

TEST_P(KaldiNet, TracesMatch) {
  CheckTrace(ReadNet("pnorm.raw"), Trace("pnorm-trace.ark"));
  CheckTrace(ReadNet("mixed.raw"), Trace("mixed-trace.ark"));
}

/// Enough frames for several windows, with utterances that are empty or shorter than the context.
TEST_P(KaldiNet, BatchesGiveWhatSingleUtterancesDo) {
  const Nnet nnet = ReadNet("mixed.raw");
  std::vector<Matrix<float>> utterances;
  for (const int32 frames : {3000, 1, 0, 5, 6, 5200, 90}) {
    utterances.emplace_back(Random(frames, frames > 0 ? 13 : 0));
  }
  const auto padded = Inference(nnet, {}).Compute(utterances);
  const auto unpadded = Inference(nnet, {.pad_input = false}).Compute(utterances);
  for (size_t i = 0; i < utterances.size(); ++i) {
    const Matrix<double> alone(nnet.Compute(CuMatrix<float>(utterances[i])));
    EXPECT_LE(RelativeError(ToHost(padded[i]), alone), 1e-5);
    ASSERT_EQ(unpadded[i].NumRows(), std::max(alone.NumRows() - 5, 0));
    if (alone.NumRows() <= 5) continue;
    EXPECT_LE(RelativeError(ToHost(unpadded[i]), alone.RowRange(3, alone.NumRows() - 5)), 1e-5);
  }
}

TEST_P(KaldiNet, ItsConfigGivesItsShape) {
  const Nnet nnet = Nnet::FromConfig(Reference("nnet/pnorm.config"));
  EXPECT_EQ(Bytes(nnet, true).size(), ReadFile(Reference("nnet/train/online-0.raw")).size());
  const CuSubMatrix<float> weights = NetParts::Trainable(nnet)[0]->Params().RowRange(0, 40);
  EXPECT_NEAR(weights.FrobeniusNorm() / std::sqrt(100 * 40), 0.1, 0.005);
  EXPECT_NEAR(NetParts::Trainable(nnet)[0]->Params().RowRange(40, 1).FrobeniusNorm() / 10, 0.5,
              0.1);
}

TEST_P(KaldiNet, DamageIsLocated) {
  const std::string whole = ReadFile(Reference("nnet/pnorm.raw"));
  EXPECT_ERROR(detail::ReadKaldiObject<Nnet>(WriteFile("cut.raw", whole.substr(0, 20000))),
               "cut.raw: component 3 of 12: the data end too early");
  EXPECT_ERROR(ReadNet("pnorm.mdl"), "is an acoustic model");
  const std::string model = ReadFile(Reference("nnet/pnorm.mdl"));
  for (size_t size = 0; size < model.size(); size += size < 1000 ? 7 : 4001) {
    EXPECT_ERROR(ReadObject<AcousticModel>(WriteFile("cut.mdl", model.substr(0, size))), "cut.mdl");
  }
}

DOPPIO_RUN_ON_BOTH(KaldiNet);

Nnet NetWith(const std::string& type, const std::string& fields, const char* slash = "/") {
  return Parse<Nnet>(
      fmt::format("<Nnet> <NumComponents> 1 <Components> <{0}> {1} <{2}{0}> </Components> </Nnet> ",
                  type, fields, slash));
}

TEST(OlderNets, ReadAsTheirPresentForms) {
  const std::string affine = "<LearningRate> 0.5 <LinearParams> [ 1 2 ] <BiasParams> [ 3 ] ";
  const std::string rest = "<NumSamplesHistory> 9 <Alpha> 4 <MaxChangePerSample> 1";
  const std::vector<std::array<std::string, 3>> cases = {
      {"SpliceComponent", "<InputDim> 2 <LeftContext> 1 <RightContext> 2 <ConstComponentDim> 0",
       "<InputDim> 2 <Context> [ -1 0 1 2 ] <ConstComponentDim> 0"},
      {"AffineComponent", affine, affine + "<IsGradient> F"},
      {"AffineComponent", affine + "<AvgInput> [ 1 1 ] <AvgInputCount> 7 <IsGradient> T",
       affine + "<IsGradient> T"},
      {"AffineComponentPreconditioned", affine + "<Alpha> 4", affine + "<Alpha> 4 <MaxChange> 0"},
      {"AffineComponentPreconditionedOnline", affine + "<Rank> 6 " + rest,
       affine + "<RankIn> 6 <RankOut> 6 <UpdatePeriod> 1 " + rest}};
  for (const auto& [type, old, present] : cases) {
    EXPECT_EQ(Bytes(NetWith(type, old), true), Bytes(NetWith(type, present), true));
  }
  EXPECT_EQ(NetWith("SumGroupComponent", "<Sizes> [ 1 2 ]", "").InputDim(), 3);
  EXPECT_ERROR(NetWith("DctComponent", ""),
               "component 1 of 1: unknown component type 'DctComponent'");
  EXPECT_ERROR(Parse<Nnet>("<Nnet> <AffineTransform> 1"), "nnet1");
}

TEST(TransitionModels, KeepAnExtendedTopologyInBothModes) {
  const std::string text =
      "<TransitionModel> \n<Topology> \n<TopologyEntry> \n<ForPhones> \n1 3 \n</ForPhones> \n"
      "<State> 0 <ForwardPdfClass> 0 <SelfLoopPdfClass> 1 <Transition> 0 0.25 <Transition> 1 0.75 "
      "</State> \n<State> 1 </State> \n</TopologyEntry> \n</Topology> \n<Tuples> 2 \n1 0 0 1 \n"
      "3 0 2 3 \n</Tuples> \n<LogProbs> \n [ 0 -1 -2 -3 -4 ]\n</LogProbs> \n</TransitionModel> \n";
  const auto model = Reread<TransitionModel>(Parse<TransitionModel>(text), /*binary=*/true);
  EXPECT_EQ(Bytes(model, false), text);
  EXPECT_EQ(model.NumPdfs(), 4);
}

TEST(TransitionModels, RefuseTextThatTheBinaryFormCannotHold) {
  const auto parse = [](const std::string& entries) {
    Parse<TransitionModel>("<TransitionModel> <Topology> " + entries + "</Topology> ");
  };
  const std::string entry = "<TopologyEntry> <ForPhones> 1 2 </ForPhones> </TopologyEntry> ";
  EXPECT_ERROR(parse(entry + entry), "lists phone 1 twice");
  EXPECT_ERROR(parse(""), "the number of topologies");
}

TEST_F(Config, ErrorsNameTheLine) {
  const auto error = [&](const std::string& line) {
    return ErrorOf([&] {
      Nnet::FromConfig(WriteFile("net.config", "# net\r\nNormalizeComponent dim=6\r\n" + line));
    });
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"PNormal dim=6", "unknown component type 'PNormal'"},
      {"SoftmaxComponent", "SoftmaxComponent needs dim="},
      {"SoftmaxComponent dim=six", "dim: 'six' is not a whole number"},
      {"SoftmaxComponent dim = 6", "expected name=value"},
      {"SoftmaxComponent dim=6 dim=6", "'dim' is given twice"},
      {"SoftmaxComponent dim=6 p=2", "SoftmaxComponent does not take 'p'"},
      {"SoftmaxComponent dim=7",
       "this SoftmaxComponent takes 7 inputs, but the component before it gives 6"},
      {"PnormComponent input-dim=6 output-dim=4", "input-dim, 6, is not a multiple"},
      {"SpliceComponent input-dim=6 context=1:0",
       "the context must be a list of offsets that rise"},
      {"SpliceComponent input-dim=6 left-context=9999999 right-context=0",
       "left-context is 9999999"},
      {"AffineComponent input-dim=1000000 output-dim=1000000",
       "the number of the net's parameters is 1000001000000"},
      {"AffineComponent input-dim=20000 output-dim=20000", "the number of weights is 400000000"},
      {"AffineComponent input-dim=6 output-dim=2 param-stddev=-1", "param-stddev is -1"},
      {"AffineComponentPreconditionedOnline input-dim=6 output-dim=2 update-period=0",
       "update-period is 0"},
      {"FixedAffineComponent matrix=absent.mat", "the file 'absent.mat' is neither"}};
  for (const auto& [line, message] : cases)
    EXPECT_THAT(error(line), testing::HasSubstr("net.config:3: " + message));
  EXPECT_EQ(error("softmaxcomponent\tDIM=6  # the end"), "(nothing was thrown)");
}

TEST_F(Config, WeightsMayComeFromAFile) {
  WriteFile("w.mat", "[ 1 2 10\n 3 4 20 ]\n");
  const Nnet nnet =
      Nnet::FromConfig(WriteFile("net.config", "AffineComponent matrix=w.mat input-dim=2"));
  EXPECT_THAT(Elements(nnet.Compute(Parse<CuMatrix<float>>("[ 1 1 ]"))),
              testing::ElementsAre(13, 27));
  EXPECT_ERROR(Nnet().Append("AffineComponent matrix=w.mat input-dim=3", Dir()),
               "gives input-dim=2");
}

}  // namespace
}  // namespace doppio::test
