// A program written for Kaldi: it whitens features, trains a p-norm classifier on them, and stores
// the result. It builds unchanged against Kaldi and against doppio, and prints the same.

#include "base/kaldi-common.h"
#include "cudamatrix/cu-math.h"
#include "cudamatrix/cu-matrix-lib.h"
#include "matrix/matrix-lib.h"
#include "util/common-utils.h"

namespace kaldi {

const int32 kFrames = 600;
const int32 kDim = 4;
const int32 kClasses = 3;

// Programs overload Kaldi's names in its namespace.
template <class Real>
static void AssertEqual(const CuMatrixBase<Real>& a, const MatrixBase<Real>& b) {
  KALDI_ASSERT(b.Equal(Matrix<Real>(a)));
}

// Between -1 and 1. The two libraries draw different random numbers, so these come from a formula.
template <class Real>
static Matrix<Real> Noise(int32 rows, int32 cols, uint32 state) {
  Matrix<Real> noise(rows, cols);
  for (int32 r = 0; r < rows; r++) {
    for (int32 c = 0; c < cols; c++) {
      state = state * 1664525U + 1013904223U;
      noise(r, c) = (state >> 16) / 32768.0 - 1;
    }
  }
  return noise;
}

// Gives the features a mean of 0 and a unit covariance.
template <class Real>
static void Whiten(CuMatrix<Real>* features) {
  CuVector<Real> mean(kDim);
  mean.AddRowSumMat(1.0 / kFrames, *features);
  features->AddVecToRows(-1.0, mean);

  CuSpMatrix<Real> covariance(kDim);
  covariance.AddMat2(1.0 / kFrames, *features, kTrans, 0.0);
  Vector<Real> variances(kDim);
  Matrix<Real> axes(kDim, kDim);
  SpMatrix<Real>(covariance).Eig(&variances, &axes);
  SortSvd(&variances, &axes);
  std::cout << "variances" << variances;

  CuTpMatrix<Real> transform(kDim);
  transform.Cholesky(covariance);
  transform.Invert();
  std::cout << "transform " << transform;
  CuMatrix<Real> white(kFrames, kDim);
  white.AddMatTp(1.0, *features, kNoTrans, transform, kTrans, 0.0);
  features->Swap(&white);
  covariance.AddMat2(1.0 / kFrames, *features, kTrans, 0.0);
  KALDI_ASSERT(covariance.IsUnit());
}

// Gradient descent on affine, p-norm, normalise, affine, softmax. Returns the last layer.
template <class Real>
static CuMatrix<Real> Train(const CuMatrix<Real>& input, const std::vector<int32>& labels) {
  const int32 wide = 20;
  const int32 narrow = 5;
  const Real rate = 0.5 / kFrames;
  const CuArray<int32> targets(labels);
  const CuSparseMatrix<Real> one_hot(targets, kClasses);
  CuMatrix<Real> first(Noise<Real>(wide, input.NumCols(), 2));
  CuMatrix<Real> last(kClasses, narrow);
  CuMatrix<Real> hidden(kFrames, wide), d_hidden(kFrames, wide);
  CuMatrix<Real> norms(kFrames, narrow), normal(kFrames, narrow), d_norms(kFrames, narrow);
  CuMatrix<Real> output(kFrames, kClasses);

  for (int32 step = 0; step <= 200; step++) {
    hidden.AddMatMat(1.0, input, kNoTrans, first, kTrans, 0.0);
    norms.GroupPnorm(hidden, 2.0);
    cu::NormalizePerRow(norms, Real(1), false, &normal);
    output.AddMatMat(1.0, normal, kNoTrans, last, kTrans, 0.0);
    output.ApplyLogSoftMaxPerRow();
    if (step % 50 == 0) {
      std::cout << "step " << step << " log-probability "
                << TraceMatSmat(output, one_hot, kTrans) / kFrames << '\n';
    }
    output.ApplyExp();
    output.Scale(-1.0);
    output.AddSmat(1.0, one_hot);
    d_norms.AddMatMat(1.0, output, kNoTrans, last, kNoTrans, 0.0);
    cu::DiffNormalizePerRow(norms, d_norms, Real(1), false, &d_norms);
    d_hidden.DiffGroupPnorm(hidden, norms, d_norms, 2.0);
    last.AddMatMat(rate, output, kTrans, normal, kNoTrans, 1.0);
    first.AddMatMat(rate, d_hidden, kTrans, input, kNoTrans, 1.0);
  }
  return last;
}

template <class Real>
static void Run() {
  Matrix<Real> frames = Noise<Real>(kFrames, kDim, 1);
  std::vector<int32> labels(kFrames);
  for (int32 t = 0; t < kFrames; t++) {
    labels[t] = t / 20 % kClasses;
    frames.Row(t).Range(labels[t], 2).Scale(3.0);
  }
  CuMatrix<Real> features(frames);
  Whiten(&features);
  CuMatrix<Real> spliced(kFrames, 3 * kDim);
  cu::Splice(features, CuArray<int32>(std::vector<int32>{-1, 0, 1}), &spliced);
  const CuMatrix<Real> weights = Train(spliced, labels);
  std::cout << "weights" << weights;

  std::stringstream file;
  weights.Write(file, true);
  CompressedMatrix(frames).Write(file, true);
  std::cout << "stored " << file.str().size() << " bytes\n";
  Matrix<Real> read;
  read.Read(file, true);
  AssertEqual(weights, read);
  read.Read(file, true);
  read.AddMat(-1.0, frames);
  std::cout << "compression error " << read.FrobeniusNorm() / frames.FrobeniusNorm() << '\n';
}

}  // namespace kaldi

int main(int argc, char* argv[]) {
  try {
    std::string use_gpu = "optional";
    kaldi::ParseOptions options("Usage: kaldi-style [options]\n");
    options.Register("use-gpu", &use_gpu, "yes, no, optional or wait");
    options.Read(argc, argv);
#if HAVE_CUDA == 1
    kaldi::CuDevice::Instantiate().SelectGpuId(use_gpu);
#endif
    std::cout.precision(3);
    kaldi::Run<float>();
    std::cout.precision(8);
    kaldi::Run<double>();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
