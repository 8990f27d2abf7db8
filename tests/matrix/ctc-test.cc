// CTC against a long-double recursion in logarithms, which is itself held to a sum over all paths.

#include <cmath>
#include <map>
#include <random>

#include "support/testing.h"

namespace doppio::test {
namespace {

using Labels = std::vector<int32>;
using ExactRows = std::vector<std::vector<long double>>;

long double LogSum(long double a, long double b) {
  return a < b ? LogSum(b, a) : std::isinf(b) ? a : a + std::log1p(std::exp(b - a));
}

ExactRows LogSoftmaxOf(const MatrixBase<double>& scores) {
  ExactRows logs(scores.NumRows());
  for (int32 t = 0; t < scores.NumRows(); ++t) {
    logs[t].assign(scores.RowData(t), scores.RowData(t) + scores.NumCols());
    long double total = -INFINITY;
    for (const long double x : logs[t]) total = LogSum(total, x);
    for (long double& x : logs[t]) x -= total;
  }
  return logs;
}

/// For each frame and state, the paths that end there.
ExactRows ForwardLogs(const ExactRows& logs, const Labels& states) {
  ExactRows alphas(logs.size(), std::vector<long double>(states.size(), -INFINITY));
  for (size_t t = 0; t < logs.size(); ++t) {
    for (size_t s = 0; s < states.size(); ++s) {
      long double sum = t == 0 && s < 2 ? 0 : -INFINITY;
      for (size_t move = 0; t > 0 && move <= std::min<size_t>(s, 2); ++move) {
        if (move < 2 || states[s] != states[s - 2]) sum = LogSum(sum, alphas[t - 1][s - move]);
      }
      alphas[t][s] = sum + logs[t][states[s]];
    }
  }
  return alphas;
}

struct ExactCtc {
  ExactCtc(const MatrixBase<double>& scores, const Labels& labels, int32 blank)
      : gradient(scores.NumRows(), scores.NumCols()) {
    const ExactRows logs = LogSoftmaxOf(scores);
    Labels states = {blank};
    for (const int32 id : labels) states.insert(states.end(), {id, blank});
    const ExactRows alphas = ForwardLogs(logs, states);
    const ExactRows betas =
        ForwardLogs({logs.rbegin(), logs.rend()}, {states.rbegin(), states.rend()});
    const long double total =
        LogSum(alphas.back().back(), labels.empty() ? -INFINITY : alphas.back().end()[-2]);
    loss = static_cast<double>(-total);
    for (int32 t = 0; t < scores.NumRows() && std::isfinite(loss); ++t) {
      std::vector<long double> row = logs[t];
      for (long double& x : row) x = std::exp(x);
      for (size_t s = 0; s < states.size(); ++s) {
        if (std::isinf(alphas[t][s])) continue;
        row[states[s]] -=
            std::exp(alphas[t][s] + betas.rbegin()[t].rbegin()[static_cast<int64>(s)] -
                     logs[t][states[s]] - total);
      }
      std::ranges::copy(row, gradient.RowData(t));
    }
  }

  double loss;
  Matrix<double> gradient;
};

Labels RandomLabels(int32 count, int32 classes, int32 blank, std::mt19937* random) {
  Labels labels(count);
  for (int32& id : labels)
    id = static_cast<int32>((blank + 1 + (*random)() % (classes - 1)) % classes);
  return labels;
}

/// Runs the sequences in one call, and compares each with the reference.
template <class Real>
void ExpectExactCtc(const std::vector<Matrix<double>>& each, const std::vector<Labels>& labels,
                    const CtcOptions& options = {}) {
  const auto count = static_cast<int32>(each.size());
  std::vector<int32> frames, starts = {0};
  for (const Matrix<double>& one : each) {
    frames.push_back(one.NumRows());
    starts.push_back(starts.back() + one.NumRows());
  }
  const int32 room = std::ranges::max(frames) + 1;
  const bool is_padded = options.layout != CtcOptions::kEndToEnd;
  const auto row_of = [&](int32 n, int32 t) {
    if (options.layout == CtcOptions::kPaddedByTime) return t * count + n;
    return (is_padded ? n * room : starts[n]) + t;
  };
  Matrix<Real> scores(is_padded ? count * room : starts.back(), each[0].NumCols());
  scores.Set(NAN);
  for (int32 n = 0; n < count; ++n) {
    for (int32 t = 0; t < frames[n]; ++t) scores.Row(row_of(n, t)).CopyFromVec(each[n].Row(t));
  }
  CuMatrix<Real> on_device(scores), gradient(scores);
  CuVector<Real> losses(count);
  CtcLoss(on_device, frames, labels, &losses, &gradient, options);
  Matrix<double> rest(gradient);
  for (int32 n = 0; n < count; ++n) {
    const ExactCtc exact(Matrix<double>(Matrix<Real>(each[n])), labels[n], options.blank);
    // Each frame adds the rounding of its log probabilities, and those add up at random.
    const double tolerance = 8 * std::numeric_limits<Real>::epsilon() * std::sqrt(frames[n] + 1) *
                             (1 + (std::isinf(exact.loss) ? 0 : exact.loss / frames[n]));
    if (std::isinf(exact.loss)) {
      EXPECT_EQ(losses(n), exact.loss) << n;
    } else {
      EXPECT_NEAR(losses(n), exact.loss, tolerance * std::sqrt(frames[n])) << n;
    }
    Matrix<double> own(frames[n], scores.NumCols());
    for (int32 t = 0; t < frames[n]; ++t) {
      own.Row(t).CopyFromVec(rest.Row(row_of(n, t)));
      rest.Row(row_of(n, t)).SetZero();
    }
    EXPECT_TRUE(std::isfinite(own.Sum())) << n;
    EXPECT_LE(AbsoluteErrors(own, exact.gradient).Max(), tolerance) << n;
  }
  EXPECT_EQ(rest.FrobeniusNorm(), 0) << "in the padding";

  CuVector<Real> again(count);
  CtcLoss(on_device, frames, labels, &again, nullptr, options);
  EXPECT_EQ(Elements(again), Elements(losses));
  CtcLoss(on_device, frames, labels, &again, &on_device, options);
  EXPECT_TRUE(Elements(on_device) == Elements(gradient)) << "in place";
}

TEST(CtcReference, IsTheSumOverAllPaths) {
  const Matrix<double> scores = Random(6, 3);
  const ExactRows logs = LogSoftmaxOf(scores);
  std::map<Labels, long double> totals;
  for (int32 path = 0; path < 729; ++path) {
    Labels spelled;
    long double sum = 0;
    for (int32 t = 0, digits = path, last = 0; t < 6; ++t, digits /= 3) {
      sum += logs[t][digits % 3];
      if (std::exchange(last, digits % 3) != digits % 3 && last != 0) spelled.push_back(last);
    }
    totals[spelled] += std::exp(sum);
  }
  for (const auto& [labels, total] : totals) {
    const ExactCtc exact(scores, labels, 0);
    EXPECT_NEAR(exact.loss, static_cast<double>(-std::log(total)), 1e-13);
    Matrix<double> moved(scores);
    moved(2, 1) += 1e-7;
    EXPECT_NEAR((ExactCtc(moved, labels, 0).loss - exact.loss) / 1e-7, exact.gradient(2, 1), 1e-6);
  }
}

using Ctc = OnBoth;

TEST_EACH_PRECISION(Ctc, MatchesTheReferenceInEachLayout) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int32 trial = 0; trial < 24; ++trial) {
    const int32 classes = std::array{2, 3, 29, 131}.at(trial % 4), blank = trial % classes;
    std::vector<Matrix<double>> each;
    std::vector<Labels> labels;
    for (int32 n = 0; n < 5; ++n) {
      const auto frames = static_cast<int32>(1 + random() % 50);
      each.push_back(Random(frames, classes));
      each.back().Scale(trial < 12 ? 1 : 12);
      labels.push_back(RandomLabels(static_cast<int32>(n * (random() % (frames + 1)) / 4), classes,
                                    blank, &random));
    }
    SCOPED_TRACE(trial);
    ExpectExactCtc<Real>(each, labels, {static_cast<CtcOptions::Layout>(trial % 3), blank});
  }
}

// The longest has too many labels for a GPU's shared memory.
TEST_EACH_PRECISION(Ctc, TakesThousandsOfLabels) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  ExpectExactCtc<Real>({Random(1700, 30), Random(700, 30)},
                       {RandomLabels(1500, 30, 0, &random), RandomLabels(300, 30, 0, &random)});
}

TEST_EACH_PRECISION(Ctc, KeepsPathsFarBelowTheRangeOfADouble) {
  Matrix<double> far = Random(9, 4), masked = Random(9, 4), barred = Random(9, 4);
  far.ColRange(2, 1).Add(-3000);
  masked.Range(0, 5, 2, 1).Set(-INFINITY);
  barred.ColRange(2, 1).Set(-INFINITY);
  ExpectExactCtc<Real>({far, masked, barred}, {{1, 2, 2}, {1, 2, 2}, {1, 2}});
}

TEST_P(Ctc, ANanSpoilsOnlyItsOwnSequence) {
  Matrix<float> scores(Random(8, 3));
  scores(1, 2) = NAN;
  Vector<float> losses(4);
  CtcLoss(scores, {4, 4, 0, 0}, {{1}, {1}, {}, {1}}, &losses);
  CuVector<float> on_device(4);
  CtcLoss(CuMatrix<float>(scores), {4, 4, 0, 0}, {{1}, {1}, {}, {1}}, &on_device);
  for (const Vector<float>& each : {losses, Vector<float>(on_device)}) {
    EXPECT_TRUE(std::isnan(each(0)));
    EXPECT_NEAR(each(1), ExactCtc(Matrix<double>(scores.RowRange(4, 4)), {1}, 0).loss, 1e-5);
    EXPECT_EQ(each(2), 0);
    EXPECT_EQ(each(3), INFINITY);
  }
}

TEST_P(Ctc, IsRecordedAndReplayed) {
  CuMatrix<float> scores(20, 5), gradient(20, 5), direct(20, 5);
  CuVector<float> losses(2);
  CuGraph graph([&] { CtcLoss(scores, {12, 8}, {{1, 1, 4}, {2}}, &losses, &gradient); });
  scores.SetRandn();
  graph.Replay();
  CtcLoss(scores, {12, 8}, {{1, 1, 4}, {2}}, &losses, &direct);
  EXPECT_GT(direct.FrobeniusNorm(), 1);
  EXPECT_EQ(Elements(gradient), Elements(direct));
}

TEST_P(Ctc, NamesWhatIsWrong) {
  const CuMatrix<float> scores(6, 3);
  CuVector<float> losses(2);
  EXPECT_ERROR(CtcLoss(scores, {3, 2}, {{}, {}}, &losses), "have 5 frames, but there are 6 rows");
  EXPECT_ERROR(CtcLoss(scores, {7, -1}, {{}, {}}, &losses), "a sequence has -1 frames");
  EXPECT_ERROR(CtcLoss(scores, {3, 3}, {{1}, {3}}, &losses), "sequence 1 has the label 3");
  EXPECT_ERROR(CtcLoss(scores, {3, 3}, {{0}, {1}}, &losses), "sequence 0 has the label 0");
  EXPECT_ERROR(CtcLoss(scores, {3, 3}, {{1}}, &losses), "labels has 1 elements but must have 2");
  EXPECT_ERROR(CtcLoss(scores, {4, 2}, {{}, {}}, &losses, nullptr, {CtcOptions::kPaddedByTime}),
               "6 rows are not 2 padded sequences of up to 4 frames");
  EXPECT_ERROR(CtcLoss(scores, {3, 3}, {{}, {}}, &losses, nullptr, {.blank = 3}), "the blank is 3");
}

DOPPIO_RUN_ON_BOTH(Ctc);

}  // namespace
}  // namespace doppio::test
