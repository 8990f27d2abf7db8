// The configs and the files of nnet3, and scoring with its nets. tests/tools/nnet3-test.cc compares
// the programs with Kaldi's.

#include "doppio/base/random.h"
#include "doppio/nnet/acoustic-model.h"
#include "doppio/nnet/inference.h"
#include "nnet/frames.h"
#include "nnet/graph/computation.h"
#include "nnet/model/net-parts.h"

namespace doppio::test {
namespace {

using Nnet3Config = Test;

TEST_F(Nnet3Config, ErrorsNameTheLineAndTheCause) {
  const auto reads = [](const std::string& input) {
    return "output-node name=output input=" + input;
  };
  const auto nested = [](int depth) {
    std::string text = "input";
    for (int i = 0; i < depth; ++i) text.insert(0, "Append(").append(")");
    return text;
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"component name=c type=LstmNonlinearityComponent cell-dim=2",
       "unknown component type 'LstmNonlinearityComponent'"},
      {"component name=c type=TanhComponent dim=2 size=3", "component does not take 'size'"},
      {"component name=c type=TanhComponent", "component needs dim="},
      {"component name=c type=TanhComponent dim = 2", "expected name=value, with no space"},
      {"component name=2c type=TanhComponent dim=2", "'2c' is no name"},
      {"component name=c type=PermuteComponent column-map=0,0",
       "column-map has the column 0 twice"},
      {"component name=c type=BatchNormComponent dim=6 block-dim=4",
       "dim, 6, is not a multiple of block-dim, 4"},
      {"component name=c type=TdnnComponent input-dim=9000 output-dim=9000 time-offsets=0,1,2,3",
       "the number of weights is 324000000"},
      {"component name=c type=TdnnComponent input-dim=1 output-dim=1 time-offsets=0,5000",
       "a time offset is 5000"},
      {"component name=c type=DropoutComponent dim=2 dropout-proportion=0.1 test-mode=yes",
       "test-mode: 'yes' is neither"},
      {"layer name=c", "expected component, input-node"},
      {"input-node name=input dim=3", "the node 'input': there are two of that name"},
      {"dim-range-node name=d input-node=input dim-offset=3 dim=2",
       "the node 'd': dim-offset plus dim is 5"},
      {"component-node name=n component=c input=input", "the node 'n': there is no component 'c'"},
      {"component-node name=n component=c input=IfDefined(Offset(n, -1))",
       "the node 'n': it is part of a cycle, and recurrent"},
      {reads("input objective=chain"), "the objective 'chain' is not supported"},
      {reads("absent"), "the node 'output': there is no node 'absent'"},
      {reads("output"), "the node 'output': it cannot read the output-node"},
      {reads("Switch(input, input)"), "the descriptor 'Switch' is not supported"},
      {reads("Offset(input, 1, 1)"), "Offset: the index x is not supported"},
      {reads("ReplaceIndex(input, x, 0)"), "ReplaceIndex: expected t but found 'x'"},
      {reads("Sum(input, Const(1, 3))"),
       "the node 'output': a Sum or a Failover has the widths 4 and 3"},
      {reads("Sum(input, Scale(2, input))"), "the node 'input' has two scales"},
      {reads("Scale(2, IfDefined(input))"), "a Scale may not stand around"},
      {reads("Offset(Const(1, 4), 1)"), "a Const may stand only"},
      {reads("Append(input"), "expected ')' in the descriptor but found its end"},
      {reads("Offset(input, 1001)"), "an offset is 1001"},
      {reads(nested(101)), "the descriptor is nested more than 100 deep"},
      {reads(nested(20000)), "the length of the descriptor is"}};
  for (const auto& [line, message] : cases) {
    const fs::path path = WriteFile("net.config", "# net\r\n" + Input(4) + line);
    EXPECT_ERROR(Nnet::FromConfig(path), "net.config:3: " + message);
  }
  EXPECT_EQ(NetOf(Input(4) + reads(nested(99))).OutputDim(), 4);
  EXPECT_ERROR(NetOf("input dim=40 name=input"), "config:1: this is an xconfig");
  EXPECT_ERROR(NetOf(Input(1) + Layer("a", "Offset(input, 600)", "NoOp", "dim=1") +
                     Output("Offset(a, 600)")),
               "config: the net's context would pass 1000 frames");
}

TEST_F(Nnet3Config, AFailedChangeLeavesTheNetAsItWas) {
  Nnet nnet =
      NetOf(Input(2) + Layer("a", "input", "Affine", "input-dim=2 output-dim=3") + Output("a"));
  const std::string before = Bytes(nnet, true);
  const auto apply = [&](const std::string& config) {
    std::istringstream in(config);
    nnet.ApplyConfig(in, "more");
  };
  EXPECT_ERROR(apply("component name=a type=TanhComponent dim=5"),
               "more: the node 'a': its TanhComponent takes 5 inputs");
  EXPECT_EQ(Bytes(nnet, true), before);
  apply("component name=a type=TanhComponent dim=2");
  EXPECT_EQ(nnet.OutputDim(), 2);
  EXPECT_EQ(nnet.NumParameters(), 0);
}

TEST_F(Nnet3Config, ScoringSaysWhatIsMissing) {
  const CuMatrix<float> frames(5, 2);
  EXPECT_ERROR(NetOf(Input(2)).Compute(frames), "an output-node named output");
  EXPECT_ERROR(
      NetOf(Input(2) + Layer("n", "input", "BatchNorm", "dim=2") + Output("n")).Compute(frames),
      "the node 'n': this BatchNormComponent has no statistics");
  EXPECT_ERROR(NetOf(Input(2) + "input-node name=noise dim=2\n" + Output("Sum(input, noise)"))
                   .Compute(frames),
               "the net reads the input 'noise'");
}

class KaldiNnet3 : public OnBothWithReference {
 protected:
  static Nnet Net(const std::string& name) { return ReadObject<Nnet>(Reference("nnet3/" + name)); }

  /// One chunk on its own, with no fusion: what the spec describes.
  static Matrix<double> Plainly(const Nnet& nnet, const Matrix<float>& features,
                                const VectorBase<float>& ivector, int32 first, int32 outputs,
                                int32 stride) {
    const detail::Flow flow = detail::NetParts::FlowOf(nnet);
    const detail::Plan plan(flow,
                            {{-nnet.LeftContext(), (outputs - 1) * stride + nnet.RightContext()},
                             {0, 0},
                             outputs,
                             stride});
    detail::Computation computation(flow, std::array{&plan}, {.fuses = false});
    std::vector<int32> rows;
    for (const int32 time : plan.times[detail::Flow::kInput]) {
      rows.push_back(std::clamp(first * stride + time, 0, features.NumRows() - 1));
    }
    computation.Value(detail::Flow::kInput)
        .CopyRows(CuMatrix<float>(features), CuArray<int32>(rows));
    if (nnet.IvectorDim() > 0) computation.Value(detail::Flow::kIvector).CopyRowsFromVec(ivector);
    computation.Forward();
    return ToHost(computation.Output());
  }
};

/// Enough frames for several windows of a tape, and for batches of like and of unlike chunks.
TEST_P(KaldiNnet3, BatchesGiveWhatSingleChunksDo) {
  for (const char* name : {"final.mdl", "cnn.raw", "tdnn.mdl"}) {
    const Nnet nnet = Net(name);
    for (const auto& [stride, period] : {std::pair(1, 0), {3, 0}, {3, 10}}) {
      SCOPED_TRACE(fmt::format("{} {} {}", name, stride, period));
      std::vector<Matrix<float>> features, ivectors;
      for (const int32 frames : {700, 1, 0, 5, GetParam() == kGpu ? 140000 : 9000, 52, 90}) {
        features.emplace_back(Random(frames, frames > 0 ? 8 : 0));
        if (nnet.IvectorDim() > 0)
          ivectors.emplace_back(Random(period > 0 ? frames / period + 1 : 1, 4));
      }
      Inference inference(nnet,
                          {.frame_subsampling_factor = stride, .online_ivector_period = period});
      const std::vector<Matrix<float>> results = inference.Compute(features, ivectors);
      const auto on_device =
          inference.ComputeOnDevice({features.begin(), features.end()}, ivectors);
      const int32 chunk = stride == 1 && nnet.Modulus() == 1 ? 50 : 51 / stride;
      for (size_t i = 0; i < features.size(); ++i) {
        const int32 outputs = (features[i].NumRows() + stride - 1) / stride;
        ASSERT_EQ(results[i].NumRows(), outputs);
        EXPECT_EQ(Elements(results[i]), Elements(on_device[i]));
        for (int32 first = 0; first < outputs; first += chunk * (outputs > 10000 ? 23 : 1)) {
          const int32 count = std::min(chunk, outputs - first);
          const int32 row = period > 0 ? (first * stride + (count - 1) * stride / 2) / period : 0;
          const Vector<float> ivector =
              ivectors.empty() ? Vector<float>() : Vector<float>(ivectors[i].Row(row));
          ASSERT_LE(AbsoluteErrors(ToHost(results[i].RowRange(first, count)),
                                   Plainly(nnet, features[i], ivector, first, count, stride))
                        .Max(),
                    1e-4)
              << i << " " << first;
        }
      }
    }
  }
}

TEST_P(KaldiNnet3, ComputeTakesTheIvectorsBesideTheFrames) {
  const Nnet nnet = Net("final.mdl");
  const Matrix<float> both(Random(420, 12));
  const auto expected =
      Inference(nnet, {.online_ivector_period = 1})
          .Compute({Matrix<float>(both.ColRange(0, 8))}, {Matrix<float>(both.ColRange(8, 4))});
  EXPECT_LE(RelativeError(ToHost(nnet.Compute(CuMatrix<float>(both))), ToHost(expected[0])), 1e-6);
  EXPECT_ERROR(nnet.Compute(CuMatrix<float>(3, 8)), "the net takes 8, and an i-vector of 4");
}

TEST_P(KaldiNnet3, LineEndsMayBeThoseOfWindows) {
  const std::string text = ReadFile(Reference("nnet3/cnn.raw.txt"));
  std::string windows;
  for (const char c : text) windows += c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_TRUE(Bytes(Parse<Nnet>(windows), false) == text);
}

TEST_P(KaldiNnet3, DamageIsLocated) {
  const std::string model = ReadFile(Reference("nnet3/final.mdl"));
  for (size_t size = 0; size < model.size(); size += 293) {
    EXPECT_ERROR(ReadObject<AcousticModel>(WriteFile("cut.mdl", model.substr(0, size))), "cut.mdl");
  }
  EXPECT_ERROR(ReadObject<Nnet>(WriteFile("cut.mdl", model.substr(0, 20000))),
               "component 18 of 42: 'f4.affine': the data end too early");
}

DOPPIO_RUN_ON_BOTH(KaldiNnet3);

using Fusions = OnBoth;

/// On the GPU the sizes are those at which the split product ends a layer itself.
TEST_P(Fusions, ChangeOnlyTheRoundingOfScores) {
  const int32 outputs = GetParam() == kGpu ? 3001 : 60;
  for (const auto& [width, classes] : {std::pair(768, 1000), {514, 333}}) {
    const Nnet nnet = NetOf(Tdnnf(40, classes, width, 64, {1, 0, 3}, 0.1F));
    for (const auto& component : detail::NetParts::All(nnet))
      component->Statistics().SetRandUniform();
    const detail::Flow flow = detail::NetParts::FlowOf(nnet);
    for (const int32 stride : {1, 3}) {
      const detail::Plan plan(flow, {detail::Span::All(), {}, outputs, stride});
      const auto scores = [&](size_t sequences, bool fuses) {
        detail::Computation computation(flow, std::vector(sequences, &plan), {.fuses = fuses});
        SeedRandom(1);
        computation.Value(detail::Flow::kInput).SetRandn();
        computation.Forward();
        return ToHost(computation.Output());
      };
      for (const size_t sequences : {1, 3}) {
        EXPECT_LE(AbsoluteErrors(scores(sequences, true), scores(sequences, false)).Max(), 1e-4);
      }
    }
  }
}

DOPPIO_RUN_ON_BOTH(Fusions);

}  // namespace
}  // namespace doppio::test
