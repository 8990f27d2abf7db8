// own-component DIR: adds a component to nnet3's, trains a net that has it, and loads that again.

#include <doppio/base/random.h>
#include <doppio/io/table.h>
#include <doppio/nnet/component.h>
#include <doppio/nnet/trainer.h>

#include <filesystem>
#include <fstream>
#include <iostream>

namespace {

using doppio::Activations;
using doppio::CuMatrix;
using doppio::CuMatrixBase;

/// y(t) = a x(t) x(t - lag), with a learnt factor a for each column.
class LagProductComponent : public doppio::Component {
 public:
  static constexpr std::string_view kType = "LagProductComponent";

  explicit LagProductComponent(doppio::ConfigLine* config)
      : lag_(config->TakeInt("lag", 1)), factors_(1, config->TakeInt("dim")) {
    factors_.Set(0.1F);
  }

  explicit LagProductComponent(doppio::FieldReader* in)
      : lag_(in->Field<int>("<Lag>")), factors_(in->Field<CuMatrix<float>>("<Factors>")) {}

  void WriteFields(std::ostream& out, bool binary) const override {
    doppio::WriteField(out, binary, "<Lag>", lag_);
    doppio::WriteField(out, binary, "<Factors>", factors_);
  }

  std::string_view Type() const override { return kType; }
  int InputDim() const override { return factors_.NumCols(); }
  int OutputDim() const override { return factors_.NumCols(); }

  // The passes get these two frames side by side.
  std::vector<doppio::Tap> Taps() const override { return {{0}, {-lag_}}; }

  void Propagate(const Activations& data) const override {
    data.out.AddMatMatElements(1, Frame(data.in, 0), Frame(data.in, 1), 0);
    data.out.MulColsVec(factors_.Row(0));
  }

  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    for (const int tap : {0, 1}) {
      Frame(*in_deriv, tap).AddMatMatElements(1, out_deriv, Frame(data.in, 1 - tap), 0);
      Frame(*in_deriv, tap).MulColsVec(factors_.Row(0));
    }
  }

  // A component that learns nothing leaves these two out.
  doppio::CuSubMatrix<float> Parameters() const override { return factors_.RowRange(0, 1); }

  void Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* gradient) const override {
    CuMatrix<float> products(Frame(data.in, 0));
    products.MulElements(Frame(data.in, 1));
    gradient->Row(0).AddDiagMatMat(1, products, doppio::kTrans, out_deriv, doppio::kNoTrans, 0);
  }

 private:
  doppio::CuSubMatrix<float> Frame(const CuMatrixBase<float>& both, int tap) const {
    return both.ColRange(tap * InputDim(), InputDim());
  }

  int lag_;
  CuMatrix<float> factors_;
};

constexpr const char* kConfig = R"(
input-node name=input dim=2
component name=mix type=NaturalGradientAffineComponent input-dim=2 output-dim=8 bias-stddev=0
component-node name=mix component=mix input=input
component name=own type=LagProductComponent dim=8 lag=2
component-node name=own component=own input=mix
component name=top type=NaturalGradientAffineComponent input-dim=8 output-dim=2
component-node name=top component=top input=own
component name=logs type=LogSoftmaxComponent dim=2
component-node name=logs component=logs input=top
output-node name=output input=logs
)";

/// The class says whether the first feature has the sign that it had two frames ago, which no
/// affine layer can tell.
doppio::DataSource Generate(const std::string& stem, int utterances) {
  constexpr int kFrames = 200;
  doppio::DataSource source{{}, "ark:" + stem + ".feats", "ark:" + stem + ".targets"};
  doppio::TableWriter<doppio::Matrix<float>> feats(source.feats);
  doppio::TableWriter<std::vector<int>> targets(source.targets);
  for (int u = 0; u < utterances; ++u) {
    doppio::Matrix<float> frames(kFrames, 2);
    frames.SetRandn();
    std::vector<int> classes(kFrames);
    for (int t = 0; t < kFrames; ++t) {
      classes[t] = frames(t, 0) * frames(std::max(t - 2, 0), 0) > 0 ? 1 : 0;
    }
    feats.Write(std::to_string(u), frames);
    targets.Write(std::to_string(u), classes);
  }
  feats.Close();
  targets.Close();
  return source;
}

void Train(const std::filesystem::path& dir) {
  doppio::RegisterComponent<LagProductComponent>();
  doppio::CuDevice::Instantiate().SelectGpuId("optional");
  std::filesystem::create_directories(dir);
  doppio::SeedRandom(1);

  doppio::TrainingOptions options;
  options.train = Generate(dir / "train", 100);
  const doppio::DataSource test = Generate(dir / "test", 20);
  options.nnet_config = dir / "net.config";
  std::ofstream(options.nnet_config) << kConfig;
  doppio::Trainer(options, dir / "exp").Run();

  const doppio::Evaluation scores = doppio::Evaluate(doppio::LoadClassifier(dir / "exp"), test);
  std::cout << "frame accuracy " << scores.accuracy.value().frame_accuracy << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw doppio::Error("usage: own-component DIR");
  Train(argv[1]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
