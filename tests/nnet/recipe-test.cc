// The parts of Kaldi's recipe.

#include "nnet/train/recipe.h"

#include "io/stream/files.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/data/input-transform.h"
#include "nnet/frames.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"
#include "nnet/optim/schedule.h"

namespace doppio::test {
namespace {

using detail::NetParts;

TEST(Schedule, FollowsTheRecipe) {
  const TrainingOptions options = TrainingOptions::KaldiRecipe();
  const detail::Schedule schedule(options, 1000001, 2);
  ASSERT_EQ(schedule.Iterations(), 100);
  EXPECT_FLOAT_EQ(schedule.LearningRate(0), 0.0025);
  EXPECT_FLOAT_EQ(schedule.LearningRate(25), 0.0025 * std::pow(0.1, 25 / 75.0));
  EXPECT_FLOAT_EQ(schedule.LearningRate(75), 0.00025);
  EXPECT_FLOAT_EQ(schedule.LearningRate(99), 0.00025);
  EXPECT_EQ(schedule.Averaged(), 20);
  int64 position = 0;
  for (int32 x = 0; x < 100; ++x) {
    EXPECT_EQ(schedule.AddsLayer(x), x == 1 || x == 3);
    EXPECT_EQ(schedule.IsUnsettled(x), x == 0 || x == 1 || x == 3);
    const auto [first, end] = schedule.Positions(x, 1000001);
    EXPECT_EQ(first, position % 1000001);
    EXPECT_EQ(first % 512, 0);
    position += end - first;
  }
  EXPECT_EQ(position, 20 * 1000001);

  TrainingOptions brief = options;
  brief.epochs = 1;
  brief.extra_epochs = 0;
  EXPECT_EQ(detail::Schedule(brief, 5000, 2).Iterations(), 8);
  EXPECT_EQ(detail::Schedule(brief, 5000, 2).Averaged(), 2);
}

using Recipe = OnBoth;

/// The covariance of the rows of each class about its mean, and that of the means.
std::pair<Matrix<double>, Matrix<double>> Covariances(Matrix<double> rows, int32 classes) {
  const int32 each = rows.NumRows() / classes;
  Matrix<double> means(classes, rows.NumCols());
  for (int32 c = 0; c < classes; ++c) {
    means.Row(c).AddRowSumMat(1.0 / each, rows.RowRange(c * each, each));
    rows.RowRange(c * each, each).AddVecToRows(-1, means.Row(c));
  }
  rows.Scale(1 / std::sqrt(rows.NumRows()));
  means.Scale(1 / std::sqrt(classes));
  return {Times(rows, rows, kTrans), Times(means, means, kTrans)};
}

TEST_P(Recipe, TheInputTransformIsTheScaledLda) {
  Matrix<double> rows = Times(Random(600, 5), PositiveDefinite(5));
  rows.Add(30);
  std::vector<int32> classes(600);
  for (int32 t = 0; t < 600; ++t) rows(t, classes[t] = t / 200) += 3;
  const auto estimate = [&](const Matrix<double>& features) {
    detail::FramesOnDisk on_disk(Dir());
    on_disk.Add(0, Matrix<float>(features), Aligned(classes));
    return Matrix<double>(EstimateInputTransform(on_disk.Read(InOrder(2), 0, 0), 1, 4, Cluster()));
  };
  const Matrix<double> params = estimate(rows);
  Matrix<double> out = Times(rows, Matrix<double>(params.RowRange(0, 5)));
  out.AddVecToRows(1, params.Row(5));
  EXPECT_NEAR(out.Sum() / 600, 0, 1e-4);
  const auto [within, between] = Covariances(out, 3);
  for (int32 i = 0; i < 5; ++i) {
    const double b = between(i, i) / within(i, i);
    EXPECT_EQ(b > 0.01, i < 2);
    EXPECT_NEAR(within(i, i), (0.001 + b) / (1 + b), 1e-6);
    for (int32 j = 0; j < i; ++j)
      EXPECT_NEAR(std::abs(within(i, j)) + std::abs(between(i, j)), 0, 1e-5);
  }

  rows.Scale(1e-4);
  rows.ColRange(4, 1).Set(7);
  Vector<double> singular(5);
  estimate(rows).RowRange(0, 5).Svd(&singular);
  EXPECT_NEAR(singular.Max(), 5, 1e-4);
}

TEST_P(Recipe, TheNetGrowsAndIsRescaled) {
  WriteFrames(Dir(), 6, 40);
  const std::string dir = "ark:" + Dir().string();
  const detail::DataSet data({{{}, dir + "/feats.ark", dir + "/classes.ark"}, Pipes::kNone}, {},
                             {Dir()});
  TrainingOptions options = TrainingOptions::KaldiRecipe();
  options.pnorm_input_dim = 400;
  options.pnorm_output_dim = 100;
  Nnet nnet = FirstNet(options, data, 5, Cluster());
  EXPECT_EQ(NetParts::Trainable(nnet).back()->Params().FrobeniusNorm(), 0);
  const CuVector<float>& scales =
      detail::As<detail::FixedScaleComponent>(NetParts::All(nnet)[6])->Scales();
  EXPECT_FLOAT_EQ(scales.Sum(), 5);
  const double smoothing = 0.01 * data.frames / 5;  // The last class never occurs.
  EXPECT_NEAR(scales(4) / scales(0), std::pow(data.class_weights[0] / smoothing + 1, 0.25), 1e-4);

  detail::AddHiddenLayer(options, &nnet);
  std::string initials;
  for (const auto& component : NetParts::All(nnet)) initials += component->Type()[0];
  EXPECT_EQ(initials, "SFAPNAPNAFS");
  const auto rms = [&](size_t layer) {
    const CuSubMatrix<float> params = NetParts::Trainable(nnet)[layer]->Params();
    return params.FrobeniusNorm() / std::sqrt(params.View().shape.Size());
  };
  EXPECT_NEAR(rms(2), 0.01, 0.001);

  const CuMatrix<float> features(Random(9, 6));
  const Matrix<double> before(nnet.Compute(features));
  detail::RescaleLayers(&nnet);
  EXPECT_NEAR(rms(0), 1, 1e-5);
  EXPECT_NEAR(rms(1), 1, 1e-5);
  EXPECT_LE(RelativeError(ToHost(nnet.Compute(features)), before), 1e-5);
}

DOPPIO_RUN_ON_BOTH(Recipe);

}  // namespace
}  // namespace doppio::test
