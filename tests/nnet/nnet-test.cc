// Configs, model files, and the forward and backward passes.

#include "doppio/nnet/nnet.h"

#include <fmt/core.h>

#include <map>
#include <numeric>

#include "doppio/io/files.h"
#include "doppio/nnet/affine-components.h"
#include "doppio/nnet/computation.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using KaldiNet = OnBothWithReference;
using Config = Test;

Nnet ReadNet(const std::string& name) {
  return detail::ReadKaldiObject<Nnet>(Reference("nnet/" + name));
}

std::string Bytes(const Nnet& nnet, bool binary) {
  std::ostringstream out;
  if (binary) detail::WriteBinaryMarker(out);
  nnet.Write(out, binary);
  return out.str();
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

/// Runs a net that stands for the traced one's components from `first` on, both ways.
void CheckTrace(const Nnet& nnet, const Trace& trace, size_t first) {
  constexpr double kTolerance = 3e-5;
  const size_t count = nnet.Components().size();
  detail::Computation computation(nnet, 1, trace.Input(first + count).NumRows());
  std::vector<int32> rows(computation.InputRowsPerChunk());
  std::iota(rows.begin(), rows.end(), 0);
  computation.Forward(CuMatrix<float>(trace.Input(first)), CuArray<int32>(rows));
  computation.OutputDeriv().CopyFromMat(trace.Deriv(first + count));
  computation.Backward(0);
  for (size_t i = 0; i < count; ++i) {
    SCOPED_TRACE(first + i);
    EXPECT_LE(RelativeError(ToHost(computation.Value(i + 1)), trace.Input(first + i + 1)),
              kTolerance);
    EXPECT_LE(RelativeError(ToHost(computation.Deriv(i)), trace.Deriv(first + i)), kTolerance);
    if (dynamic_cast<detail::TrainableComponent*>(nnet.Components()[i].get()) == nullptr) continue;
    // Plain SGD from zero, at the rate 1, leaves the gradient in the weights.
    Nnet plain;
    plain.Append(fmt::format(
        "AffineComponent input-dim={} output-dim={} learning-rate=1 param-stddev=0 bias-stddev=0",
        computation.Value(i).NumCols(), computation.Value(i + 1).NumCols()));
    plain.Trainable()[0]->Update(computation.Value(i), &computation.Deriv(i + 1));
    EXPECT_LE(RelativeError(Matrix<double>(plain.Trainable()[0]->Params(), kTrans),
                            trace.Get("grad", first + i)),
              kTolerance);
  }
}

TEST_P(KaldiNet, FilesComeBackByteForByte) {
  for (const char* name : {"pnorm.raw", "train/sgd-21.raw"}) {
    EXPECT_TRUE(Bytes(ReadNet(name), true) == ReadFile(Reference("nnet") / name)) << name;
  }
  const std::string text = ReadFile(Reference("nnet/pnorm.raw.txt"));
  EXPECT_TRUE(Bytes(ReadNet("pnorm.raw"), false) == text);
  EXPECT_TRUE(Bytes(ReadNet("pnorm.raw.txt"), false) == text);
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
  CheckTrace(ReadNet("pnorm.raw"), Trace("pnorm-trace.ark"), 0);
  const Trace mixed("mixed-trace.ark");
  const std::map<size_t, const char*> lines = {
      {0, "SpliceComponent input-dim=13 context=-2:0:1 const-component-dim=3"},
      {6, "SpliceComponent input-dim=24 context=-1:1"},
      {11, "PnormComponent input-dim=24 output-dim=12 p=1"},
      {13, "PnormComponent input-dim=20 output-dim=10 p=2.5"},
      {14, "SoftmaxComponent dim=10"}};
  for (const auto& [place, line] : lines) {
    Nnet one;
    one.Append(line);
    CheckTrace(one, mixed, place);
  }
}

TEST_P(KaldiNet, ItsConfigGivesItsShape) {
  const Nnet nnet = Nnet::FromConfig(Reference("nnet/pnorm.config"));
  EXPECT_EQ(Bytes(nnet, true).size(), ReadFile(Reference("nnet/train/online-0.raw")).size());
  const CuSubMatrix<float> weights = nnet.Trainable()[0]->Params().RowRange(0, 40);
  EXPECT_NEAR(weights.FrobeniusNorm() / std::sqrt(100 * 40), 0.1, 0.005);
  EXPECT_NEAR(nnet.Trainable()[0]->Params().RowRange(40, 1).FrobeniusNorm() / 10, 0.5, 0.1);
}

TEST_P(KaldiNet, DamageIsPlaced) {
  const std::string whole = ReadFile(Reference("nnet/pnorm.raw"));
  EXPECT_ERROR(detail::ReadKaldiObject<Nnet>(WriteFile("cut.raw", whole.substr(0, 20000))),
               "cut.raw: component 3 of 12: the data end too early");
  EXPECT_ERROR(ReadNet("mixed.raw"),
               "component 3 of 15: unknown component type 'SigmoidComponent'");
}

DOPPIO_RUN_ON_BOTH(KaldiNet);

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
       "the number of weights is 1000000000000"},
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
