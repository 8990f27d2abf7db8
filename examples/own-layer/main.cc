// own-layer [yes|no|optional]: a layer with an activation that doppio lacks. The program checks the
// layer's derivatives against finite differences, and then trains it with a replayed graph. The
// argument says whether to use a GPU.

#include <doppio/base/random.h>
#include <doppio/fused/fused.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace {

namespace fused = doppio::fused;
using doppio::CuMatrix;
using doppio::CuVector;
using doppio::kNoTrans;
using doppio::kTrans;
using fused::RowVector;

/// Swish, z sigmoid(slope z), of z = x + bias. Each unit learns its own bias and slope.
struct Swish {
  template <class T>
  DOPPIO_HD T operator()(T x, T bias, T slope) const {
    const T z = x + bias;
    return z / (1 + fused::Exp(-slope * z));
  }
};

/// Takes the derivative e at the output back to z.
struct DiffSwish {
  template <class T>
  DOPPIO_HD T operator()(T x, T bias, T slope, T e) const {
    const T z = x + bias, s = 1 / (1 + fused::Exp(-slope * z));
    return e * (s + slope * z * s * (1 - s));
  }
};

/// Takes it back to the slope.
struct DiffSwishBySlope {
  template <class T>
  DOPPIO_HD T operator()(T x, T bias, T slope, T e) const {
    const T z = x + bias, s = 1 / (1 + fused::Exp(-slope * z));
    return e * z * z * s * (1 - s);
  }
};

template <class T>
struct HalfSquare {
  T weight;
  DOPPIO_HD T operator()(T error) const { return weight * error * error / 2; }
};

constexpr int kInputs = 4;
constexpr int kUnits = 32;

/// y = swish(x W + bias) v. One matrix holds all parameters: the rows of W, and then three vectors.
template <class Real>
struct Parameters {
  CuMatrix<Real> all{kInputs + 3, kUnits};

  doppio::CuSubMatrix<Real> W() const { return all.RowRange(0, kInputs); }
  doppio::CuSubVector<Real> Bias() const { return all.Row(kInputs); }
  doppio::CuSubVector<Real> Slope() const { return all.Row(kInputs + 1); }
  doppio::CuSubVector<Real> V() const { return all.Row(kInputs + 2); }
};

/// A net, and a batch of the function that it is to learn.
template <class Real>
class Problem {
 public:
  explicit Problem(int rows) : x_(rows, kInputs), targets_(rows) {
    net.all.SetRandn();
    net.all.Scale(0.3);
    net.Slope().Set(1);
    x_.SetRandn();
    fused::ReduceRows(fused::Sum{}, HalfSquare<Real>{1}, &targets_, x_);
  }

  /// Sets the loss, which is half the mean squared error, and its gradient.
  void Evaluate() {
    const int rows = x_.NumRows();
    CuMatrix<Real> z(rows, kUnits, doppio::kUndefined), h(rows, kUnits, doppio::kUndefined);
    const auto bias = RowVector(net.Bias()), slope = RowVector(net.Slope());
    z.AddMatMat(1, x_, kNoTrans, net.W(), kNoTrans, 0);
    fused::Map(Swish{}, &h, z, bias, slope);
    CuVector<Real> errors(targets_);
    errors.AddMatVec(1, h, kNoTrans, net.V(), -1);
    fused::ReduceAllInto(fused::Sum{}, HalfSquare<Real>{Real(1) / rows}, &loss, errors);

    errors.Scale(Real(1) / rows);
    gradient.V().AddMatVec(1, h, kTrans, errors, 0);
    CuMatrix<Real> e(rows, kUnits);
    e.AddVecVec(1, errors, net.V());
    doppio::CuSubVector<Real> by_slope = gradient.Slope();
    fused::ReduceCols(fused::Sum{}, DiffSwishBySlope{}, &by_slope, z, bias, slope, e);
    fused::Map(DiffSwish{}, &e, z, bias, slope, e);
    gradient.Bias().AddRowSumMat(1, e, 0);
    gradient.W().AddMatMat(1, x_, kTrans, e, kNoTrans, 0);
  }

  Parameters<Real> net;
  Parameters<Real> gradient;
  doppio::CuScalar<Real> loss;

 private:
  CuMatrix<Real> x_;
  CuVector<Real> targets_;
};

/// The largest gap between a derivative and its central difference.
double WorstDerivative() {
  constexpr double kStep = 1e-5;
  Problem<double> problem(16);
  problem.Evaluate();
  const doppio::Matrix<double> gradient(problem.gradient.all);
  double worst = 0;
  for (int r = 0; r < gradient.NumRows(); ++r) {
    for (int c = 0; c < gradient.NumCols(); ++c) {
      const double value = problem.net.all(r, c);
      const auto loss_at = [&](double step) {
        problem.net.all(r, c) = value + step;
        problem.Evaluate();
        return problem.loss.Value();
      };
      const double difference = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
      worst = std::max(worst, std::abs(difference - gradient(r, c)));
      problem.net.all(r, c) = value;
    }
  }
  return worst;
}

/// Returns the share of the first loss that is left.
double Train() {
  Problem<float> problem(256);
  problem.Evaluate();
  const double first = problem.loss.Value();
  doppio::CuGraph step([&] {
    problem.Evaluate();
    problem.net.all.AddMat(-0.05F, problem.gradient.all);
  });
  for (int i = 0; i < 2000; ++i) step.Replay();
  return problem.loss.Value() / first;
}

}  // namespace

int main(int argc, char** argv) try {
  doppio::CuDevice::Instantiate().SelectGpuId(argc > 1 ? argv[1] : "optional");
  doppio::SeedRandom(1);
  const double worst = WorstDerivative();
  std::printf("derivatives are within %.0e of finite differences\n", worst);
  const double left = Train();
  std::printf("training left %.2f%% of the loss\n", 100 * left);
  return worst < 1e-8 && left < 0.01 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "own-layer: %s\n", error.what());
  return 1;
}
