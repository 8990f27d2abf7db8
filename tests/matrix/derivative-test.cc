// Each derivative against finite differences of its own forward call.

#include <functional>

#include "support/testing.h"

namespace doppio::test {
namespace {

using Mat = CuMatrix<double>;

class Derivative : public OnBoth {
 protected:
  static constexpr int32 kRows = 5;
  static constexpr int32 kCols = 12;

  /// The objective is the sum of e * forward(x); backward(x, y, e, dx) gives its gradient.
  static void Check(int32 out_cols, const std::function<void(const Mat&, Mat*)>& forward,
                    const std::function<void(const Mat&, const Mat&, const Mat&, Mat*)>& backward) {
    constexpr double kStep = 1e-6;
    Mat x(kRows, kCols);
    Mat y(kRows, out_cols);
    Mat e(kRows, out_cols);
    Mat gradient(kRows, kCols);
    x.SetRandn();
    e.SetRandn();
    forward(x, &y);
    backward(x, y, e, &gradient);
    for (int trial = 0; trial < 4; ++trial) {
      Mat direction(kRows, kCols);
      direction.SetRandn();
      const auto objective = [&](double step) {
        Mat moved(x);
        moved.AddMat(step, direction);
        forward(moved, &y);
        return TraceMatMat(y, e, kTrans);
      };
      EXPECT_NEAR((objective(kStep) - objective(-kStep)) / (2 * kStep),
                  TraceMatMat(gradient, direction, kTrans), 1e-6);
    }
  }
};

#define FORWARD(call) [=](const Mat& x, Mat* y) { call; }
#define BACKWARD(...)                                                                        \
  [=]([[maybe_unused]] const Mat& x, [[maybe_unused]] const Mat& y, const Mat& e, Mat* dx) { \
    __VA_ARGS__;                                                                             \
  }

TEST_P(Derivative, Sigmoid) {
  Check(kCols, FORWARD(y->Sigmoid(x)), BACKWARD(dx->DiffSigmoid(y, e)));
}

TEST_P(Derivative, Tanh) { Check(kCols, FORWARD(y->Tanh(x)), BACKWARD(dx->DiffTanh(y, e))); }

TEST_P(Derivative, Softmax) {
  Check(kCols, FORWARD(y->SoftMaxPerRow(x)), BACKWARD(dx->DiffSoftmaxPerRow(y, e)));
  Check(kCols, FORWARD(y->LogSoftMaxPerRow(x)), BACKWARD(dx->DiffLogSoftmaxPerRow(y, e)));
}

TEST_P(Derivative, Pnorm) {
  for (const double p : {0.7, 1.0, 2.0, 3.5, double{INFINITY}}) {
    SCOPED_TRACE(p);
    Check(kCols / 3, FORWARD(y->GroupPnorm(x, p)), BACKWARD(dx->DiffGroupPnorm(x, y, e, p)));
    Check(kCols / 4, FORWARD(y->GroupPnorm(x, p)),
          BACKWARD(dx->GroupPnormDeriv(x, y, p), dx->MulRowsGroupMat(e)));
  }
}

TEST_P(Derivative, GroupMax) {
  Check(kCols / 4, FORWARD(y->GroupMax(x)),
        BACKWARD(dx->GroupMaxDeriv(x, y), dx->MulRowsGroupMat(e)));
}

TEST_P(Derivative, Normalize) {
  for (const bool log : {false, true}) {
    Check(kCols + (log ? 1 : 0), FORWARD(cu::NormalizePerRow(x, 0.8, log, y)),
          BACKWARD(cu::DiffNormalizePerRow(x, e, 0.8, log, dx)));
  }
}

TEST_P(Derivative, NormalizeOverwritesItsOwnInput) {
  for (const bool log : {false, true}) {
    const auto backward = [log](const Mat& x, const Mat& /*y*/, const Mat& e, Mat* dx) {
      Mat shared(e.NumRows(), e.NumCols());
      shared.CopyFromMat(e);
      CuSubMatrix<double> front = shared.ColRange(0, kCols);
      cu::DiffNormalizePerRow(x, shared, 0.8, log, &front);
      dx->CopyFromMat(front);
    };
    Check(kCols + (log ? 1 : 0), FORWARD(cu::NormalizePerRow(x, 0.8, log, y)), backward);
  }
}

DOPPIO_RUN_ON_BOTH(Derivative);

}  // namespace
}  // namespace doppio::test
