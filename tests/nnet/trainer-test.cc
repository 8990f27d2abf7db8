#include "doppio/nnet/trainer.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

using SpokenDigits = OnBothWithReference;

TEST_P(SpokenDigits, AreLearnedAsWellAsByKaldi) {
  std::vector<EpochReport> epochs;
  TrainingObserver observer;
  observer.on_epoch = [&](const EpochReport& report) { epochs.push_back(report); };
  const Classifier trained = TrainClassifier(Reference("fsdd/train"), {}, observer);
  EXPECT_EQ(trained.nnet.NumParameters(), 287210);
  ASSERT_EQ(epochs.size(), 10);
  EXPECT_GT(epochs.front().objective, -0.42);
  EXPECT_GT(epochs.back().objective, -0.005);
  EXPECT_FLOAT_EQ(epochs.back().learning_rate, 0.0001);

  SaveClassifier(trained, Dir());
  const Evaluation test = Evaluate(LoadClassifier(Dir()), Reference("fsdd/test"));
  EXPECT_EQ(test.frames, 12326);
  EXPECT_GE(test.accuracy.value().frame_accuracy, 0.915);
  EXPECT_GE(test.accuracy.value().utterances_correct, 298);
}

DOPPIO_RUN_ON_BOTH(SpokenDigits);

}  // namespace
}  // namespace doppio::test
