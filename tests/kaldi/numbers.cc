// Prints what the transforms, the solvers and the small calls give for fixed inputs. It is written
// for Kaldi, and scripts/check-kaldi builds it with both libraries and compares the two outputs.
// Each line is a name, the relative tolerance of the comparison, and the numbers.

#include <cmath>
#include <iostream>
#include <limits>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "matrix/matrix-lib.h"
#include "matrix/numpy-array.h"

namespace kaldi {
namespace {

/// Between -1 and 1. The two libraries draw different random numbers, so these come from a formula.
double Draw() {
  static uint32 state = 1;
  state = state * 1664525U + 1013904223U;
  return (state >> 16) / 32768.0 - 1;
}

template <class Real>
Matrix<Real> DrawMatrix(int32 rows, int32 cols) {
  Matrix<Real> a(rows, cols);
  for (int32 i = 0; i < rows * cols; ++i) a(i / cols, i % cols) = Draw();
  return a;
}

template <class Real>
Vector<Real> DrawVector(int32 dim) {
  return Vector<Real>(DrawMatrix<Real>(1, dim).Row(0));
}

template <class Real>
SpMatrix<Real> DrawScatter(int32 dim, int32 rank) {
  SpMatrix<Real> a(dim);
  a.AddMat2(1, DrawMatrix<Real>(dim, rank), kNoTrans, 0);
  return a;
}

template <class Real>
class Numbers {
 public:
  void PrintAll() {
    Transforms();
    Pca();
    Solvers();
    ConjugateGradients();
    Lbfgs();
    SmallCalls();
    Files();
  }

 private:
  /// `slack` is about the factor by which the call may magnify a rounding error.
  static void Print(const std::string& name, double slack, const std::vector<double>& values) {
    std::cout << name << (sizeof(Real) == 4 ? "/float " : "/double ")
              << slack * std::numeric_limits<Real>::epsilon();
    for (const double value : values) std::cout << ' ' << value;
    std::cout << '\n';
  }
  static void Print(const std::string& name, double slack, const VectorBase<Real>& v) {
    Print(name, slack, std::vector<double>(v.Data(), v.Data() + v.Dim()));
  }
  static void Print(const std::string& name, double slack, const MatrixBase<Real>& a) {
    Vector<Real> v(a.NumRows() * a.NumCols());
    v.CopyRowsFromMat(a);
    Print(name, slack, v);
  }
  static void PrintBytes(const std::string& name, const std::string& bytes) {
    Print(name, 0, std::vector<double>(bytes.begin(), bytes.end()));
  }

  void Transforms() {
    for (const bool forward : {true, false}) {
      for (const int32 n : {2, 4, 6, 8, 14, 32, 64, 200, 400, 512, 2048}) {
        const Vector<Real> input = DrawVector<Real>(n);
        Vector<Real> real(input), complex(input), slow(n);
        RealFft(&real, forward);
        ComplexFft(&complex, forward);
        ComplexFt(input, &slow, forward);
        // Kaldi gets these roots of unity by repeated products, whose error grows with the length.
        Print("RealFft", 16 + n, real);
        Print("ComplexFft", 16 + n, complex);
        Print("ComplexFt", 16 + 4 * n, slow);
        if (n < 4 || (n & (n - 1)) != 0) continue;
        real = complex = input;
        SplitRadixRealFft<Real>(n).Compute(real.Data(), forward);
        SplitRadixComplexFft<Real>(n / 2).Compute(complex.Data(), forward);
        Print("SplitRadixRealFft", 16 + n, real);
        Print("SplitRadixComplexFft", 16, complex);
      }
    }
    Matrix<Real> dct(13, 23);
    ComputeDctMatrix(&dct);
    Print("ComputeDctMatrix", 64, dct);
  }

  void Pca() {
    for (const int32 rows : {6, 40}) {
      const Matrix<Real> x = DrawMatrix<Real>(rows, 9);
      Matrix<Real> u(3, 9), a(rows, 3);
      ComputePca(x, &u, &a);
      Vector<Real> signs(3);
      for (int32 i = 0; i < 3; ++i) signs(i) = u(i, 0) < 0 ? -1 : 1;
      u.MulRowsVec(signs);
      a.MulColsVec(signs);
      Print("ComputePca.U", 500, u);
      Print("ComputePca.A", 500, a);
    }
  }

  void Solvers() {
    for (int32 choice = 0; choice < 8; ++choice) {
      SolverOptions options("test");
      options.optimize_delta = (choice & 1) != 0;
      options.diagonal_precondition = (choice & 2) != 0;
      options.K = 100;
      const SpMatrix<Real> q = DrawScatter<Real>(6, choice < 4 ? 12 : 4);
      const SpMatrix<Real> p = DrawScatter<Real>(3, 9);
      Vector<Real> x = DrawVector<Real>(6);
      Print("SolveQuadraticProblem.gain", 1e3,
            {SolveQuadraticProblem(q, DrawVector<Real>(6), options, &x)});
      Print("SolveQuadraticProblem", 1e3, x);
      Matrix<Real> m = DrawMatrix<Real>(3, 6);
      const Matrix<Real> y = DrawMatrix<Real>(3, 6);
      Print("SolveQuadraticMatrixProblem.gain", 1e3,
            {SolveQuadraticMatrixProblem(q, y, p, options, &m)});
      Print("SolveQuadraticMatrixProblem", 1e3, m);
      const SpMatrix<Real> p2 = DrawScatter<Real>(3, 2), q1 = DrawScatter<Real>(6, 12);
      Print("SolveDoubleQuadraticMatrixProblem.gain", 1e3,
            {SolveDoubleQuadraticMatrixProblem(y, p, p2, q1, q, options, &m)});
      Print("SolveDoubleQuadraticMatrixProblem", 1e3, m);
    }
  }

  void ConjugateGradients() {
    const SpMatrix<Real> a = DrawScatter<Real>(20, 60);
    const Vector<Real> b = DrawVector<Real>(20), start = DrawVector<Real>(20);
    for (const auto& [steps, error] : std::vector<std::pair<int32, float>>{
             {0, 0}, {1, 0}, {3, 0}, {15, 0}, {-1, 0}, {-1, 0.05}, {-1, 1000}}) {
      LinearCgdOptions options;
      options.max_iters = steps;
      options.max_error = error;
      Vector<Real> x(start);
      Print("LinearCgd.steps", 0, {static_cast<double>(LinearCgd(options, a, b, &x))});
      Print("LinearCgd", 1e3, x);
    }
  }

  /// Rosenbrock's valley, with a wall around it.
  static Real Valley(const VectorBase<Real>& x, Vector<Real>* gradient) {
    Real value = 0;
    gradient->Resize(x.Dim());
    for (int32 i = 0; i + 1 < x.Dim(); ++i) {
      const Real across = x(i + 1) - x(i) * x(i), along = 1 - x(i);
      value += 3 * across * across + along * along;
      (*gradient)(i) -= 12 * x(i) * across + 2 * along;
      (*gradient)(i + 1) += 6 * across;
    }
    return x.Norm(2) > 4 ? std::numeric_limits<Real>::infinity() : value;
  }

  /// Rare turns of the search need many starts. In float, long runs drift apart by rounding.
  void Lbfgs() {
    constexpr int32 kStarts = sizeof(Real) == 4 ? 1 : 30, kSteps = sizeof(Real) == 4 ? 8 : 16;
    for (int32 choice = 0; choice < 18 * kStarts; ++choice) {
      LbfgsOptions options(choice % 2 == 0);
      const Real sign = options.minimize ? 1 : -1;
      const int32 kind = choice / 2 % 9;
      options.m = kind == 1 ? 2 : 10;
      options.first_step_length = kind == 1 ? 0.001 : 0;
      options.first_step_impr = kind == 2 ? 0.25 : 0;
      options.first_step_learning_rate = kind == 3 ? 50 : kind == 4 || kind == 8 ? 0.0001 : 1;
      options.max_line_search_iters = kind == 3 || kind == 4 || kind == 8 ? 5 : 50;
      options.c2 = kind == 5 ? 0.05 : 0.9;
      options.d = kind == 5 ? 9 : 2;
      OptimizeLbfgs<Real> optimizer(DrawVector<Real>(4), options);
      Vector<Real> gradient, diagonal = DrawVector<Real>(4);
      diagonal.Add(9);
      diagonal.Scale(sign);
      for (int32 step = 0; step < kSteps; ++step) {
        const Real value = sign * Valley(optimizer.GetProposedValue(), &gradient);
        gradient.Scale(sign);
        diagonal.Scale(1.0625);
        if (kind == 6 || kind == 8 || (kind == 7 && step == 3)) {
          optimizer.DoStep(value, gradient, diagonal);
        } else {
          optimizer.DoStep(value, gradient);
        }
        const std::string name = "Lbfgs." + std::to_string(choice) + "." + std::to_string(step);
        Real best = 0;
        Print(name + ".proposed", 1e4, optimizer.GetProposedValue());
        Print(name + ".best", 1e4, optimizer.GetValue(&best));
        Print(name + ".figures", 1e4, {best, optimizer.RecentStepLength(), 1});
      }
    }
  }

  void SmallCalls() {
    const Vector<Real> u = DrawVector<Real>(3), v = DrawVector<Real>(4);
    Matrix<Real> plus(3, 4), minus(3, 4);
    AddOuterProductPlusMinus<Real>(-2, u, v, &plus, &minus);
    Print("AddOuterProductPlusMinus.plus", 4, plus);
    Print("AddOuterProductPlusMinus.minus", 4, minus);

    Vector<Real> real(v), imaginary(4);
    real(2) = real(1);
    imaginary(1) = 3;
    imaginary(2) = -3;
    Matrix<Real> d(4, 4);
    CreateEigenvalueMatrix(real, imaginary, &d);
    Print("CreateEigenvalueMatrix", 0, d);
    for (auto [re, im] : std::vector<std::pair<Real, Real>>{{-1, 2}, {2, 0}, {-1, 0}, {0, 0}}) {
      const double exists = AttemptComplexPower<Real>(&re, &im, -0.3);
      Print("AttemptComplexPower", 8, {exists, re, im});
    }

    SpMatrix<Real> s = DrawScatter<Real>(5, 9);
    s.Tridiagonalize(nullptr);
    Matrix<Real> magnitudes(s);
    magnitudes.ApplyPowAbs(1);
    Print("Tridiagonalize", 100, magnitudes);
  }

  void Files() {
    const Matrix<Real> a = DrawMatrix<Real>(12, 3);
    std::stringstream htk, sphinx, npy;
    WriteHtk(htk, a, {12, 50000, 12, 9});
    WriteSphinx(sphinx, a);
    PrintBytes("WriteHtk", htk.str());
    PrintBytes("WriteSphinx", sphinx.str());
    Matrix<Real> read;
    HtkHeader header{};
    ReadHtk(htk, &read, &header);
    Print("ReadHtk", 0, read);
    NumpyArray<Real>(a).Write(npy, true);
    NumpyArray<Real> array;
    array.Read(npy, true);
    Print("NumpyArray", 0, std::vector<double>(array.begin(), array.end()));

    const Matrix<BaseFloat> narrow = DrawMatrix<BaseFloat>(12, 3);
    const std::vector<bool> keep = {true, false, true, true, false, true,
                                    true, true,  true, true, true,  false};
    for (const GeneralMatrix& whole :
         {GeneralMatrix(narrow), GeneralMatrix(CompressedMatrix(narrow)),
          GeneralMatrix(SparseMatrix<BaseFloat>(narrow))}) {
      std::ostringstream bytes;
      GeneralMatrix part;
      for (const int32 rows : {4, 17}) {
        ExtractRowRangeWithPadding(whole, -2, rows, &part);
        part.Write(bytes, true);
      }
      PrintBytes("ExtractRowRangeWithPadding", bytes.str());
      FilterGeneralMatrixRows(whole, keep, &part);
      Matrix<BaseFloat> full;
      part.GetMatrix(&full);
      Print("FilterGeneralMatrixRows.kind", 0, {static_cast<double>(part.Type())});
      Print("FilterGeneralMatrixRows", 0, Matrix<Real>(full));
    }
  }
};

}  // namespace
}  // namespace kaldi

int main() {  // NOLINT(bugprone-exception-escape)
  std::cout.precision(17);
  kaldi::Numbers<double>().PrintAll();
  kaldi::Numbers<float>().PrintAll();
}
