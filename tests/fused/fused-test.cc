// Where there is CUDA, nvcc compiles this file.

#include "fused/functors.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using fused::ColVector;
using fused::RowVector;
using fused::Transposed;

using Fused = OnBoth;

/// They reach each plan of the engines: parts of a warp, blocks, second passes and block groups.
constexpr detail::Shape kShapes[] = {{1, 1},    {37, 5},    {70, 33},  {9, 700},
                                     {2100, 3}, {300, 301}, {3, 9001}, {140, 40'001}};

/// Random values, as a view that starts `offset` elements into wider rows, and on the host.
template <class Real>
struct Operand {
  Operand(int32 rows, int32 cols, int32 offset)
      : memory(Random(rows, cols + offset)), view(memory, 0, rows, offset, cols), host(view) {}

  CuMatrix<Real> memory;
  CuSubMatrix<Real> view;
  Matrix<double> host;
};

template <class Real, class Check>
void ForEachLayout(Check check) {
  for (const detail::Shape shape : kShapes) {
    for (const int32 offset : {0, 1}) {
      SCOPED_TRACE(testing::Message() << shape.rows << "x" << shape.cols << "+" << offset);
      check(shape.rows, shape.cols,
            [=](int32 rows, int32 cols) { return Operand<Real>(rows, cols, offset); });
    }
  }
}

template <class Formula>
Matrix<double> Tabulate(int32 rows, int32 cols, Formula formula) {
  Matrix<double> a(rows, cols);
  for (int32 r = 0; r < rows; ++r) {
    for (int32 c = 0; c < cols; ++c) a(r, c) = formula(r, c);
  }
  return a;
}

double PlainGate(double a, double u, double b) {
  return 1 / (1 + std::exp(-(std::max(a / 2 + u, 0.0) * b + 1)));
}

/// Each input shows in the result apart from the others.
struct Mixture {
  template <class T, class Other>
  DOPPIO_HD T operator()(T a, Other b, T u, T v, T s) const {
    return a * a + 2 * T(b) * T(b) + 3 * u * u + 4 * v * v + s;
  }
};

struct Same {
  template <class T>
  DOPPIO_HD T operator()(T x) const {
    return x;
  }
};

struct Difference {
  template <class T>
  DOPPIO_HD T operator()(T x, T y) const {
    return x - y;
  }
};

struct IsAbove {
  double bound;
  DOPPIO_HD bool operator()(double x) const { return x > bound; }
};

TEST_EACH_PRECISION(Fused, MapAndReductionsTakeEveryKindOfInput) {
  ForEachLayout<Real>([](int32 rows, int32 cols, auto make) {
    const auto a = make(rows, cols), b = make(cols, rows), u = make(1, cols), v = make(1, rows);
    const CuScalar<Real> s(0.25);
    const Matrix<double> expected = Tabulate(rows, cols, [&](int32 r, int32 c) {
      const auto square = [](double x) { return x * x; };
      return square(a.host(r, c)) + 2 * square(b.host(c, r)) + 3 * square(u.host(0, c)) +
             4 * square(v.host(0, r)) + 0.25;
    });
    Matrix<double> row_sums(1, rows), col_sums(1, cols);
    row_sums.Row(0).AddColSumMat(1, expected, 0);
    col_sums.Row(0).AddRowSumMat(1, expected, 0);
    const auto check = [&](const auto&... in) {
      auto out = make(rows, cols), per_row = make(1, rows), per_col = make(1, cols);
      CuSubVector<Real> for_rows = per_row.view.Row(0), for_cols = per_col.view.Row(0);
      CuScalar<Real> total;
      fused::Map(Mixture{}, &out.view, in...);
      fused::ReduceRows(fused::Sum{}, Mixture{}, &for_rows, in...);
      fused::ReduceCols(fused::Sum{}, Mixture{}, &for_cols, in...);
      fused::ReduceAllInto(fused::Sum{}, Mixture{}, &total, in...);
      EXPECT_CLOSE(out.view, expected);
      EXPECT_CLOSE(per_row.view, row_sums);
      EXPECT_CLOSE(per_col.view, col_sums);
      EXPECT_NEAR(total.Value(), expected.Sum(), kTolerance<Real> * expected.Sum());
      EXPECT_EQ(fused::ReduceAll(fused::Sum{}, Mixture{}, in...), total.Value());
    };
    check(a.view, Transposed(b.view), RowVector(u.view.Row(0)), ColVector(v.view.Row(0)), s);
    check(a.view, CuMatrix<double>(b.host, kTrans), RowVector(u.view.Row(0)),
          ColVector(v.view.Row(0)), s);
  });
}

TEST_EACH_PRECISION(Fused, LayerNorm) {
  ForEachLayout<Real>([](int32 rows, int32 cols, auto make) {
    auto x = make(rows, cols);
    const auto gain = make(1, cols), bias = make(1, cols);
    Matrix<double> expected(x.host);
    for (int32 r = 0; r < rows; ++r) {
      SubVector<double> row = expected.Row(r);
      row.Add(-row.Sum() / cols);
      row.Scale(1 / std::sqrt(VecVec(row, row) / cols + 0.125));
      row.MulElements(gain.host.Row(0));
      row.AddVec(1, bias.host.Row(0));
    }
    fused::MapRows(LayerNorm<Real>{0.125}, &x.view, x.view, RowVector(gain.view.Row(0)),
                   RowVector(bias.view.Row(0)));
    EXPECT_CLOSE(x.view, expected);
  });
}

/// Halves a row until no x + y + z is above its v. How often it reduces depends on the row.
struct Shrink {
  template <class Row>
  DOPPIO_HD auto operator()(const Row& row) const {
    float scale = 1;
    while (row.Reduce(fused::Sum{}, [=](float x, float y, float z, float v) {
      return (x + y + z) * scale > v;
    }) > 0) {
      scale /= 2;
    }
    return [=](float x, float y, float z, float) { return (x + y + z) * scale; };
  }
};

TEST_P(Fused, RowsMayTakeDifferentPaths) {
  ForEachLayout<float>([](int32 rows, int32 cols, auto make) {
    auto x = make(rows, cols), y = make(rows, cols), z = make(rows, cols), out = make(rows, cols);
    Matrix<float> expected(x.host);
    expected.AddMat(1, Matrix<float>(y.host));
    expected.AddMat(1, Matrix<float>(z.host));
    Vector<float> bounds(rows);
    for (int32 r = 0; r < rows; ++r) {
      bounds(r) = std::ldexp(1.0F, 3 - r % 7);
      while (expected.Row(r).Max() > bounds(r)) expected.Row(r).Scale(0.5);
    }
    fused::MapRows(Shrink{}, &out.view, x.view, y.view, z.view, ColVector(CuVector<float>(bounds)));
    EXPECT_EQ(RelativeError(ToHost(out.view), ToHost(expected)), 0);
  });
}

/// The variance in one pass, by the formula of Chan, Golub and LeVeque.
struct Variance {
  struct State {
    float count, mean, squares;
    DOPPIO_HD explicit operator float() const { return squares / count; }
  };
  static DOPPIO_HD State Identity() { return {0, 0, 0}; }
  static DOPPIO_HD State Merge(State a, State b) {
    const float count = a.count + b.count, step = b.mean - a.mean;
    const float share = b.count / std::max(count, 1.0F);
    return {count, a.mean + step * share, a.squares + b.squares + step * step * a.count * share};
  }
  DOPPIO_HD State operator()(float x) const { return {1, x, 0}; }
};

struct RowVariance {
  template <class Row>
  DOPPIO_HD auto operator()(const Row& row) const {
    const auto variance = static_cast<float>(row.Reduce(Variance{}, Variance{}));
    return [=](float) { return variance; };
  }
};

double PlainVariance(Matrix<double> a) {
  const double count = 1.0 * a.NumRows() * a.NumCols();
  a.Add(-a.Sum() / count);
  return TraceMatMat(a, a, kTrans) / count;
}

TEST_P(Fused, AReducerOfOnesOwn) {
  using Real = float;
  ForEachLayout<Real>([](int32 rows, int32 cols, auto make) {
    auto x = make(rows, cols);
    CuMatrix<Real> per_row(1, rows), per_col(1, cols), spread(rows, cols);
    CuSubVector<Real> for_rows = per_row.Row(0), for_cols = per_col.Row(0);
    CuScalar<Real> all;
    fused::ReduceRows(Variance{}, Variance{}, &for_rows, x.view);
    fused::ReduceCols(Variance{}, Variance{}, &for_cols, x.view);
    fused::ReduceAllInto(Variance{}, Variance{}, &all, x.view);
    fused::MapRows(RowVariance{}, &spread, x.view);
    const Matrix<double> of_rows = Tabulate(1, rows, [&](int32, int32 r) {
      return PlainVariance(Matrix<double>(x.host.RowRange(r, 1)));
    });
    EXPECT_CLOSE(per_row, of_rows);
    EXPECT_CLOSE(per_col, Tabulate(1, cols, [&](int32, int32 c) {
                   return PlainVariance(Matrix<double>(x.host.ColRange(c, 1)));
                 }));
    EXPECT_NEAR(all.Value(), PlainVariance(x.host), kTolerance<Real>);
    EXPECT_EQ(fused::ReduceAll(Variance{}, Variance{}, x.view).count, 1.0F * rows * cols);
    const Matrix<double> seen(spread);
    EXPECT_CLOSE(Matrix<double>(seen.ColRange(0, 1), kTrans), of_rows);
    EXPECT_EQ(RelativeError(seen, Tabulate(rows, cols, [&](int32 r, int32) { return seen(r, 0); })),
              0);
  });
}

TEST_P(Fused, VectorsCountsAndExtremes) {
  CuVector<float> v = Parse<CuVector<float>>("[ 3 nan -1 7 ]");
  EXPECT_EQ(fused::ReduceAll(fused::Max{}, Same{}, v), 7);
  EXPECT_EQ(fused::ReduceAll(fused::Min{}, Same{}, v), -1);
  v(1) = 0;
  fused::Map(Difference{}, &v, v, CuScalar<float>(1));
  EXPECT_THAT(Elements(v), testing::ElementsAre(2, -1, -2, 6));
  // A float could not count so far.
  EXPECT_EQ(fused::ReduceAll(fused::Sum{}, IsAbove{-1}, CuVector<float>((1 << 24) + 3)),
            int64{(1 << 24) + 3});
}

TEST_P(Fused, EmptyInputs) {
  CuMatrix<float> none;
  CuVector<float> nothing;
  CuScalar<float> total(1);
  fused::Map(Same{}, &none, none);
  fused::MapRows(RowVariance{}, &none, none);
  fused::ReduceRows(fused::Sum{}, Same{}, &nothing, none);
  fused::ReduceAllInto(fused::Sum{}, Same{}, &total, none);
  EXPECT_EQ(total.Value(), 0);
  EXPECT_EQ(fused::ReduceAll(fused::Max{}, Same{}, nothing), -INFINITY);
}

TEST_P(Fused, SizesAreChecked) {
  CuMatrix<float> a(2, 3), wide(2, 4);
  CuVector<float> two(2), three(3);
  EXPECT_ERROR(fused::Map(Difference{}, &a, a, wide), "fused::Map: input 2 is 2x4 but must be 2x3");
  EXPECT_ERROR(fused::Map(Same{}, &a, Transposed(a)), "1 is 3x2 once transposed, but must be 2x3");
  EXPECT_ERROR(fused::Map(Same{}, &a, RowVector(two)), "input 1 has 2 elements but must have 3");
  EXPECT_ERROR(fused::Map(Same{}, &a, ColVector(three)), "input 1 has 3 elements but must have 2");
  EXPECT_ERROR(fused::Map(Same{}, &two, three), "input 1 has 3 elements but must have 2");
  EXPECT_ERROR(fused::MapRows(RowVariance{}, &a, wide), "fused::MapRows: input 1 is 2x4");
  EXPECT_ERROR(fused::ReduceRows(fused::Sum{}, Same{}, &three, a),
               "fused::ReduceRows: the result has 3 elements, but the inputs have 2 rows");
  EXPECT_ERROR(fused::ReduceCols(fused::Sum{}, Same{}, &two, a), "inputs have 3 columns");
  EXPECT_ERROR(fused::ReduceAll(fused::Sum{}, Difference{}, wide, a), "input 2 is 2x3");
  CuSubMatrix<float> folded(a.Data(), 2, 3, 1);
  EXPECT_ERROR(fused::Map(Same{}, &folded, a), "rows overlap");
}

TEST_P(Fused, InputsCountAsTheyWereBeforeTheCall) {
  using Real = double;
  constexpr int32 kSide = 300;
  const Matrix<double> old = Random(kSide, kSide);
  CuMatrix<double> a(old);
  fused::Map(Gate{}, &a, Transposed(a), RowVector(a.Row(0)), ColVector(a.Row(1)));
  EXPECT_CLOSE(a, Tabulate(kSide, kSide, [&](int32 r, int32 c) {
                 return PlainGate(old(c, r), old(0, c), old(1, r));
               }));

  a.CopyFromMat(old);
  CuSubMatrix<double> lower = a.RowRange(1, kSide - 1);
  fused::Map(Difference{}, &lower, lower, a.RowRange(0, kSide - 1));
  EXPECT_CLOSE(lower, Tabulate(kSide - 1, kSide,
                               [&](int32 r, int32 c) { return old(r + 1, c) - old(r, c); }));

  a.CopyFromMat(old);
  CuSubVector<double> last = a.Row(kSide - 1);
  fused::ReduceRows(fused::Max{}, Same{}, &last, a);
  EXPECT_CLOSE(a.RowRange(kSide - 1, 1),
               Tabulate(1, kSide, [&](int32, int32 r) { return old.Row(r).Max(); }));
}

TEST_P(Fused, GraphsRecordEveryCallThatDoesNotWait) {
  CuMatrix<float> x(1500, 70), y(1500, 70);
  CuVector<float> gain(70), peaks(1500), sums(70);
  CuScalar<float> count;
  gain.Set(2);
  const auto calls = [&] {
    fused::MapRows(LayerNorm<float>{1}, &y, x, RowVector(gain), RowVector(gain));
    fused::Map(Gate{}, &y, y, RowVector(gain), x);
    fused::ReduceRows(fused::Max{}, Same{}, &peaks, y);
    fused::ReduceCols(fused::Sum{}, Same{}, &sums, y);
    fused::ReduceAllInto(fused::Sum{}, IsAbove{0.5}, &count, y);
  };
  const auto results = [&] {
    return std::vector{Elements(y), Elements(peaks), Elements(sums), Elements(count)};
  };
  CuGraph graph(calls);
  EXPECT_EQ(count.Value(), 0);
  for (int replay = 0; replay < 2; ++replay) {
    x.SetRandn();
    graph.Replay();
    const auto replayed = results();
    calls();
    EXPECT_EQ(replayed, results());
    EXPECT_GT(count.Value(), 0);
  }
  EXPECT_ERROR(CuGraph([&] { fused::ReduceAll(fused::Sum{}, Same{}, x); }),
               "fused::ReduceAll: a CuGraph cannot record");
  gain.Resize(7000);
  EXPECT_ERROR(graph.Replay(), "record it again");
}

TEST_P(Fused, HostMatricesStayOnTheCpu) {
  using Real = double;
  const Matrix<double> a = Random(200, 500), b = Random(200, 500);
  Matrix<double> out(200, 500);
  fused::Map(Gate{}, &out, a, RowVector(b.Row(3)), b);
  EXPECT_CLOSE(out, Tabulate(200, 500, [&](int32 r, int32 c) {
                 return PlainGate(a(r, c), b(3, c), b(r, c));
               }));
  const auto sum_with = [&](int32 threads) {
    SetNumThreads(threads);
    return fused::ReduceAll(
        fused::Sum{}, [](double x) { return std::tanh(x); }, a);
  };
  EXPECT_EQ(sum_with(1), sum_with(3));
  Matrix<double> expected(200, 500);
  expected.Tanh(a);
  EXPECT_NEAR(sum_with(0), expected.Sum(), 1e-10);
}

DOPPIO_RUN_ON_BOTH(Fused);

}  // namespace
}  // namespace doppio::test
