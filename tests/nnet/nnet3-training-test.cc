// Steps and runs of training with the nets of nnet3.

#include <cmath>

#include "doppio/base/random.h"
#include "doppio/nnet/trainer.h"
#include "nnet/components/nnet3/affine.h"
#include "nnet/data/shuffler.h"
#include "nnet/frames.h"
#include "nnet/graph/computation.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/optim/semi-orthogonal.h"

namespace doppio::test {
namespace {

using detail::NetParts;
using detail::StepRunner;

/// x^3 times a learnt factor for each column, as a user would write it.
class Cube : public Component {
 public:
  static constexpr std::string_view kType = "CubeComponent";
  explicit Cube(ConfigLine* config) : factors_(1, config->TakeInt("dim")) { factors_.Set(0.1F); }
  explicit Cube(FieldReader* in) : factors_(in->Field<CuMatrix<float>>("<Factors>")) {}

  std::string_view Type() const override { return kType; }
  int32 InputDim() const override { return factors_.NumCols(); }
  int32 OutputDim() const override { return factors_.NumCols(); }
  CuSubMatrix<float> Parameters() const override { return factors_.RowRange(0, 1); }
  void WriteFields(std::ostream& out, bool binary) const override {
    WriteField(out, binary, "<Factors>", factors_);
  }

  void Propagate(const Activations& data) const override {
    data.out.PowAbs(data.in, 3, /*keep_sign=*/true);
    data.out.MulColsVec(factors_.Row(0));
  }
  void Backprop(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* in_deriv) const override {
    in_deriv->AddMatMatElements(3, data.in, data.in, 0);
    in_deriv->MulElements(out_deriv);
    in_deriv->MulColsVec(factors_.Row(0));
  }
  void Gradient(const Activations& data, const CuMatrixBase<float>& out_deriv,
                CuMatrixBase<float>* gradient) const override {
    CuMatrix<float> cubes(data.in);
    cubes.ApplyPowAbs(3, /*keep_sign=*/true);
    gradient->Row(0).AddDiagMatMat(1, cubes, kTrans, out_deriv, kNoTrans, 0);
  }

 private:
  CuMatrix<float> factors_;
};

class Nnet3Steps : public OnBoth {
 protected:
  static constexpr int32 kDim = 8, kClasses = 6, kSize = 40, kSteps = 9;

  void SetUp() override {
    OnBoth::SetUp();
    SeedRandom(1);
    features = Matrix<float>(Random(kSize * kSteps, kDim));
    for (int32 t = 0; t < features.NumRows(); ++t)
      features(t, classes.emplace_back(t * t / 7 % kClasses)) += 2;
    on_disk.Add(0, features, Aligned(classes));
  }

  static Nnet OneLayer(const std::string& options) {
    return NetOf(
        Input(kDim) +
        Layer("a", "input", "Tdnn", "input-dim=8 output-dim=6 time-offsets=-1,0 " + options) +
        Output("a"));
  }

  /// The inputs A, with their ones, and the derivatives G of that layer in a step.
  std::pair<CuMatrix<float>, CuMatrix<float>> Factors(int32 step,
                                                      const CuMatrixBase<float>& theta) const {
    Matrix<float> a(kSize, 2 * kDim + 1), g(kSize, kClasses);
    a.Set(1);
    for (int32 i = 0; i < kSize; ++i) {
      a.Row(i).Range(0, kDim).CopyFromVec(features.Row(std::max(step * kSize + i - 1, 0)));
      a.Row(i).Range(kDim, kDim).CopyFromVec(features.Row(step * kSize + i));
    }
    g.AddMatMat(1, a, kNoTrans, Matrix<float>(theta), kNoTrans, 0);
    g.ApplySoftMaxPerRow();
    g.Scale(-1);
    for (int32 i = 0; i < kSize; ++i) g(i, classes[step * kSize + i]) += 1;
    return {CuMatrix<float>(a), CuMatrix<float>(g)};
  }

  /// Of the change that training makes, from that which `step` gives.
  template <class Step>
  double ErrorOfChange(const Nnet& nnet, const TrainingOptions& options, Step step) {
    const CuSubMatrix<float> trained = NetParts::Learners(nnet)[0]->Parameters();
    const CuMatrix<float> start(trained);
    CuMatrix<float> theta(trained);
    for (int32 i = 0; i < kSteps; ++i) {
      auto [a, g] = Factors(i, theta);
      step(&a, &g, &theta);
    }
    StepRunner(nnet, {}, options).Train(HeldFrames(on_disk, nnet).From(0), kSize * kSteps, kSize);
    CuMatrix<float> change(trained);
    change.AddMat(-1, start);
    theta.AddMat(-1, start);
    return RelativeError(ToHost(change), ToHost(theta));
  }

  Matrix<float> features;
  std::vector<int32> classes;
  detail::FramesOnDisk on_disk{Dir()};
};

/// The reference preconditions the rows themselves, as Kaldi does.
TEST_P(Nnet3Steps, NaturalGradientFollowsTheSpec) {
  for (const auto& [own_limit, common_limit] :
       {std::pair(0.0F, 0.0F), {0.1F, 2.0F}, {0.3F, 0.2F}}) {
    const Nnet nnet = OneLayer(fmt::format(
        "learning-rate=0.01 l2-regularize=0.02 rank-in=5 rank-out=2 max-change={}", own_limit));
    TrainingOptions options;
    options.max_param_change = common_limit;
    OnlinePreconditioner inputs({5, 4}), derivs({2, 4});
    const auto step = [&, limits = std::array{own_limit, common_limit}](
                          CuMatrix<float>* a, CuMatrix<float>* g, CuMatrix<float>* theta) {
      inputs.Precondition(a);
      derivs.Precondition(g);
      CuMatrix<float> change(*theta);
      change.AddMatMat(0.01F, *a, kTrans, *g, kNoTrans, -2 * 0.01F * kSize * 0.02F);
      for (const float limit : limits) {
        if (limit > 0) change.Scale(std::min(limit / change.FrobeniusNorm(), 1.0F));
      }
      theta->AddMat(1, change);
    };
    EXPECT_LE(ErrorOfChange(nnet, options, step), 1e-4) << own_limit;
  }
}

TEST_P(Nnet3Steps, AdamWFollowsItsFormula) {
  TrainingOptions options;
  options.optimizer = OptimizerKind::kAdamW;
  options.weight_decay = 0.5;
  Matrix<double> means(2 * kDim + 1, kClasses), squares(means);
  int32 steps = 0;
  const auto step = [&](CuMatrix<float>* a, CuMatrix<float>* g, CuMatrix<float>* theta) {
    const Matrix<double> gradient = Times(ToHost(*a), ToHost(*g), kTrans);
    Matrix<double> values(*theta);
    ++steps;
    for (int32 r = 0; r < values.NumRows(); ++r) {
      for (int32 c = 0; c < kClasses; ++c) {
        means(r, c) = 0.9 * means(r, c) + 0.1 * gradient(r, c);
        squares(r, c) = 0.98 * squares(r, c) + 0.02 * gradient(r, c) * gradient(r, c);
        const double size = std::sqrt(squares(r, c) / (1 - std::pow(0.98, steps))) + 1e-8;
        values(r, c) +=
            0.01 * (means(r, c) / (1 - std::pow(0.9, steps)) / size - 0.5 * values(r, c));
      }
    }
    theta->CopyFromMat(values);
  };
  EXPECT_LE(ErrorOfChange(OneLayer("learning-rate=0.01"), options, step), 1e-4);
}

TEST_P(Nnet3Steps, TheConstraintMakesRowsOrColumnsOrthogonal) {
  for (const auto& [inputs, outputs, constraint] :
       {std::tuple(30, 8, -1.0), {8, 30, -1.0}, {30, 8, 1.5}}) {
    const Nnet nnet = NetOf(
        Input(inputs) + Layer("a", "input", "Linear",
                              fmt::format("input-dim={} output-dim={} orthonormal-constraint={}",
                                          inputs, outputs, constraint)));
    const Component& layer = *NetParts::All(nnet)[0];
    const auto gram = [&, tall = inputs > outputs] {
      const Matrix<double> w(layer.Parameters());
      return Times(w, w, tall ? kTrans : kNoTrans, tall ? kNoTrans : kTrans);
    };
    const double before = gram().Trace() / 8;
    for (int i = 0; i < 30; ++i) detail::Constrain(layer);
    Matrix<double> after = gram();
    const double scale = after.Trace() / 8;
    EXPECT_NEAR(scale, constraint > 0 ? 2.25 : before, constraint > 0 ? 1e-4 : 0.2 * before);
    after.Scale(1 / scale);
    EXPECT_TRUE(after.IsUnit(1e-4));
  }
}

TEST_P(Nnet3Steps, BatchNormStoresDecayingStatistics) {
  const Nnet nnet = NetOf(Input(kDim) + Layer("n", "input", "BatchNorm", "dim=8 block-dim=4") +
                          Layer("a", "n", "Affine", "input-dim=8 output-dim=6") + Output("a"));
  const HeldFrames frames(on_disk, nnet);
  const auto expect = [&](double decay) {
    Matrix<double> totals(3, 4);
    for (int32 t = 0; t < features.NumRows(); ++t) {
      for (int32 c = 0; c < kDim; ++c) {
        for (int32 power = 0; power < 3; ++power)
          totals(power, c % 4) += std::pow(features(t, c), power);
      }
      if (t % kSize == kSize - 1) totals.Scale(decay);
    }
    totals.RowRange(1, 2).Scale(1 / totals(0, 0));
    totals.Row(2).AddVecVec(-1, totals.Row(1), totals.Row(1), 1);
    EXPECT_LE(AbsoluteErrors(ToHost(NetParts::All(nnet)[0]->Statistics()), totals).Max(), 1e-5);
  };
  StepRunner runner(nnet);
  runner.Train(frames.From(0), kSize * kSteps, kSize);
  expect(0.8);
  runner.Measure(frames.From(0), kSize * kSteps, kSize);
  expect(1);
}

TEST_P(Nnet3Steps, MasksHaveTheirSharesAndTheirShapes) {
  constexpr int32 kSequences = 200, kFrames = 60, kWidth = 40;
  // Row t * kSequences + n of the result is the mask of sequence n at time t.
  const auto draw = [](const std::string& type, const std::string& options) {
    const Nnet nnet =
        NetOf(Input(kWidth) + Layer("d", "input", type, "dim=40 " + options) + Output("d"));
    const detail::Flow flow = NetParts::FlowOf(nnet);
    const detail::Plan plan(flow, {detail::Span::All(), {}, kFrames});
    detail::Computation computation(flow, std::vector(kSequences, &plan), {NnetMode::kTraining});
    computation.Value(detail::Flow::kInput).Set(1);
    computation.Forward();
    return ToHost(computation.Output());
  };
  const auto mean = [](const Matrix<double>& mask) {
    return mask.Sum() / (kSequences * kFrames * kWidth);
  };
  const auto repeats = [](const Matrix<double>& mask, int32 frames, int32 cols) {
    return mask.Range(0, kSequences, 0, kWidth - cols)
        .Equal(mask.Range(frames * kSequences, kSequences, cols, kWidth - cols));
  };
  Matrix<double> mask = draw("Dropout", "dropout-proportion=0.3");
  EXPECT_NEAR(mean(mask), 0.7, 0.01);
  EXPECT_FALSE(repeats(mask, 1, 0) || repeats(mask, 0, 1));
  mask = draw("Dropout", "dropout-proportion=0.3 dropout-per-frame=true");
  EXPECT_TRUE(repeats(mask, 0, 1) && !repeats(mask, 1, 0));
  mask = draw("GeneralDropout", "dropout-proportion=0.2 block-dim=10 time-period=4");
  EXPECT_NEAR(mean(mask), 1, 0.02);
  EXPECT_NEAR(mask.Max(), 1.25, 1e-6);
  EXPECT_TRUE(repeats(mask, 3, 10) && !repeats(mask, 4, 0) && !repeats(mask, 0, 1));
  mask = draw("GeneralDropout", "dropout-proportion=0.2 continuous=true");
  EXPECT_NEAR(mask.Min(), 0.6, 0.01);
  EXPECT_NEAR(mask.Max(), 1.4, 0.01);
  EXPECT_TRUE(repeats(mask, kFrames - 1, 0));
  mask = draw("GeneralDropout", "specaugment-max-proportion=0.4");
  EXPECT_NEAR(mean(mask), 0.8, 0.03);
  EXPECT_TRUE(repeats(mask, kFrames - 1, 0));
  mask = draw("SpecAugmentTimeMask", "zeroed-proportion=0.25");
  EXPECT_NEAR(mean(mask), 0.75, 0.04);
  EXPECT_TRUE(repeats(mask, 0, 1));
}

/// On the GPU the sizes are those of the split product, and there are more layers than branches.
TEST_P(Nnet3Steps, ReplayedGiveWhatQueuedOnesDo) {
  const int32 width = GetParam() == kGpu ? 384 : 16, size = GetParam() == kGpu ? 32 : 3;
  constexpr detail::ChunkShape kShape{12, 3};
  for (int32 copies = 0; copies < size; ++copies) on_disk.Add(0, features, Aligned(classes));
  for (const OptimizerKind optimizer : {OptimizerKind::kNaturalGradient, OptimizerKind::kAdamW}) {
    Nnet start = NetOf(Tdnnf(kDim, kClasses, width, width / 4, {1, 1, 0, 3, 3, 3, 3, 3, 3}, 0));
    detail::SetLearningRate(1e-6F, &start);
    TrainingOptions options;
    options.optimizer = optimizer;
    detail::Shuffler shuffler(on_disk, start, 100000, 1, 0, kShape);
    const auto from = [&](int32 step) { return shuffler.At(0, int64{step} * size).cursor; };
    const std::array nets = {Reread<Nnet>(start, true), Reread<Nnet>(start, true),
                             Reread<Nnet>(start, true)};
    StepRunner(nets[0], kShape, options).Train(from(0), 20 * size, size);
    StepRunner queued(nets[1], kShape, options);  // Short minibatches are not recorded.
    for (int32 i = 0; i < 20; ++i) queued.Train(from(i), size, size + 1);
    const auto change = [&](const Nnet& nnet) {
      Matrix<double> all(1, static_cast<int32>(nnet.NumParameters()));
      all.Row(0).CopyFromVec(detail::GetParameters(nnet));
      all.Row(0).AddVec(-1, Vector<double>(detail::GetParameters(start)));
      return all;
    };
    EXPECT_LE(RelativeError(change(nets[0]), change(nets[1])), 1e-3);

    std::stringstream state;
    StepRunner first(nets[2], kShape, options);
    first.Train(from(0), 15 * size, size);
    first.Write(state);
    const auto resumed = Reread<Nnet>(nets[2], true);
    StepRunner second(resumed, kShape, options);
    second.Read(state);
    second.Train(from(15), 5 * size, size);
    EXPECT_TRUE(Bytes(resumed, true) == Bytes(nets[0], true));
  }
}

DOPPIO_RUN_ON_BOTH(Nnet3Steps);

class Nnet3Runs : public OnBoth {
 protected:
  TrainingOptions Options(const std::string& config) const {
    if (!exists(Dir() / "feats.ark")) WriteFrames(Dir(), 24, 70);
    TrainingOptions options;
    options.train = {
        {}, "ark:" + (Dir() / "feats.ark").string(), "ark:" + (Dir() / "classes.ark").string()};
    options.nnet_config = WriteFile("net.config", config);
    options.epochs = 3;
    options.minibatch_size = 8;
    options.frames_per_chunk = 6;
    options.initial_learning_rate = 0.01;
    options.frames_per_iteration = 700;
    options.shuffle_buffer = 600;
    return options;
  }

  double Learn(const TrainingOptions& options, const std::string& name) const {
    Trainer(options, Dir() / name).Run();
    return Evaluate(LoadClassifier(Dir() / name), options.train).accuracy.value().frame_accuracy;
  }
};

TEST_P(Nnet3Runs, LearnAndResumeToTheSameBytes) {
  for (const OptimizerKind optimizer : {OptimizerKind::kNaturalGradient, OptimizerKind::kAdamW}) {
    TrainingOptions options = Options(Tdnnf(6, 4, 16, 8, {1, 0, 3}, 0.1F));
    options.optimizer = optimizer;
    options.frame_subsampling_factor = 3;
    options.average_last = 2;
    options.checkpoint_seconds = 0;
    const std::string name = std::to_string(static_cast<int>(optimizer));
    EXPECT_GE(Learn(options, name), 0.95);
    for (const double share : {0.2, 0.6, 0.95}) {
      const auto stop = [&](double done) {
        if (done > share) throw Error("stopped");
      };
      EXPECT_ERROR(Trainer(options, Dir() / ("broken" + name)).Run({stop, {}}), "stopped");
    }
    Learn(options, "broken" + name);
    EXPECT_TRUE(ReadFile(Dir() / name / "final.raw") ==
                ReadFile(Dir() / ("broken" + name) / "final.raw"));
  }
}

/// With no softmax at all, as in a chain model, the outputs count as scores.
TEST_P(Nnet3Runs, AnyEndOfANetGivesTheSameModel) {
  const std::string below =
      Input(6) + Layer("a", "input", "NaturalGradientAffine", "input-dim=6 output-dim=4");
  std::vector<double> objectives;
  for (const std::string type : {"NoOp", "Softmax", "LogSoftmax"}) {
    const TrainingOptions options =
        Options(below + Layer("end", "a", type, "dim=4") + Output("end"));
    const Classifier model = Trainer(options, Dir() / type).Run();
    objectives.push_back(Evaluate(model, options.train).accuracy.value().objective);
    EXPECT_NEAR(model.priors(0), 0.25, 0.03);
  }
  EXPECT_GT(objectives[0], -0.1);
  EXPECT_THAT(objectives, testing::Each(testing::DoubleNear(objectives[0], 1e-5)));
  EXPECT_ERROR(Trainer(Options(below + Output("a objective=quadratic")), Dir() / "q"),
               "is quadratic");
}

/// Only the i-vector, which is the last four columns, tells the class.
TEST_P(Nnet3Runs, IvectorsComeWithTheFrames) {
  TrainingOptions options =
      Options(Input(2) + "input-node name=ivector dim=4\n" +
              Layer("a", "Append(Offset(input, -1), ReplaceIndex(ivector, t, 0))", "Affine",
                    "input-dim=6 output-dim=4") +
              Output("a"));
  {
    TableWriter<Matrix<float>> features(options.train.feats);
    TableWriter<std::vector<int32>> targets(options.train.targets);
    for (int32 u = 0; u < 20; ++u) {
      Matrix<float> rows(60, 6);
      rows.ColRange(0, 2).SetRandn();
      rows.ColRange(2 + u % 4, 1).Set(3);
      features.Write(std::to_string(u), rows);
      targets.Write(std::to_string(u), std::vector<int32>(60, u % 4));
    }
  }
  EXPECT_EQ(Learn(options, "exp"), 1);
}

TEST_P(Nnet3Runs, AUsersComponentLearnsAndIsStored) {
  RegisterComponent<Cube>();
  RegisterComponent<Cube>();
  const TrainingOptions options =
      Options(Input(6) + "dim-range-node name=x input-node=input dim-offset=0 dim=4\n" +
              Layer("c", "x", "Cube", "dim=4") + Output("c"));
  EXPECT_GE(Learn(options, "exp"), 0.98);
  const CuMatrix<float> factors(NetParts::All(LoadClassifier(Dir() / "exp").nnet)[0]->Parameters());
  EXPECT_GT(factors.Min(), 0.15);
}

TEST_P(Nnet3Runs, AdamWAndChunksServeNnet2Too) {
  TrainingOptions options = Options(
      "SpliceComponent input-dim=6 context=-1:0:1\n"
      "AffineComponentPreconditionedOnline input-dim=18 output-dim=4\nSoftmaxComponent dim=4");
  EXPECT_GE(Learn(options, "chunks"), 0.95);
  options.optimizer = OptimizerKind::kAdamW;
  options.initial_learning_rate = 0.05;
  EXPECT_GE(Learn(options, "adamw"), 0.95);
}

DOPPIO_RUN_ON_BOTH(Nnet3Runs);

using SpokenDigitsTdnnf = OnBothWithReference;

TEST_P(SpokenDigitsTdnnf, GetsNinetyFivePercentOfFrames) {
  TrainingOptions options;
  options.train.dir = Reference("fsdd/train");
  options.nnet_config =
      WriteFile("net.config", Tdnnf(13, 10, 128, 32, {1, 1, 1, 3, 3, 3, 3, 3, 3, 3, 3}, 0.1F));
  const Classifier model = Trainer(options, Dir() / "exp").Run();
  EXPECT_GE(Evaluate(model, {Reference("fsdd/test")}).accuracy.value().frame_accuracy, 0.95);
}

DOPPIO_RUN_ON_BOTH(SpokenDigitsTdnnf);

}  // namespace
}  // namespace doppio::test
