/// What the tests share. A test that needs the GPU has "Gpu" in its name.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "doppio/cudamatrix/cu-matrix-lib.h"

namespace doppio::test {

namespace fs = std::filesystem;

/// Why there is no GPU; empty if there is one.
const std::string& WhyNoGpu();

/// Puts the Cu classes on the GPU. With none it skips the test, or fails it under
/// DOPPIO_REQUIRE_GPU=1.
void UseGpu();

/// Skips the test if the reference data are absent, or fails it under CI=true.
void NeedReferenceData();

/// A path within those data, which lie under DOPPIO_SHARED_DIR.
fs::path Reference(const std::string& relative);

/// A path within this repository's tests/.
fs::path Fixture(const std::string& relative);

/// A test that starts with the Cu classes on the host, and has a folder of its own.
class Test : public testing::Test {
 protected:
  Test();
  ~Test() override;

  /// Makes a file, and its folders, in Dir().
  fs::path WriteFile(const std::string& name, std::string_view contents) const;
  /// A 16-bit WAV file, from interleaved samples.
  fs::path WriteWav(const std::string& name, int32 rate, const std::vector<float>& samples,
                    int32 channels = 1) const;
  const fs::path& Dir() const { return dir_; }

 private:
  fs::path dir_;
};

enum Processor { kCpu, kGpu };

/// A test that runs once with the Cu classes on each.
class OnBoth : public Test, public testing::WithParamInterface<Processor> {
 protected:
  void SetUp() override {
    if (GetParam() == kGpu) UseGpu();
  }
};

class OnBothWithReference : public OnBoth {
 protected:
  void SetUp() override {
    NeedReferenceData();
    if (!IsSkipped() && !HasFatalFailure()) OnBoth::SetUp();
  }
};

class WithReference : public Test {
 protected:
  void SetUp() override { NeedReferenceData(); }
};

std::string ReadFile(const fs::path& path);

/// Runs `body` in a forked process. Returns whether that ended within a minute, and no EXPECT
/// failed.
bool PassesInFork(const std::function<void()>& body);

/// The entries of a Kaldi archive of matrices, in order.
using Archive = std::vector<std::pair<std::string, Matrix<double>>>;
Archive ReadArchive(const fs::path& path);

/// The rest of each line of a text file, as numbers, with brackets dropped.
std::vector<std::vector<double>> ReadNumberLines(const fs::path& path);

/// |actual - expected| / |expected| in the Frobenius norm; 0 if they are equal.
double RelativeError(const MatrixBase<double>& actual, const MatrixBase<double>& expected);

/// |actual - expected|, element by element.
Matrix<double> AbsoluteErrors(const MatrixBase<double>& actual, const MatrixBase<double>& expected);

template <class Real, class Space>
Matrix<double> ToHost(const MatrixOps<Real, Space>& a) {
  return Matrix<double>(a);
}

/// The elements row by row, for exact comparisons.
template <class Real, class Space>
std::vector<double> Elements(const MatrixOps<Real, Space>& a) {
  std::vector<double> elements(a.View().shape.Size());
  SubVector<double>(elements.data(), elements.size()).CopyRowsFromMat(a);
  return elements;
}
template <class Real, class Space>
std::vector<double> Elements(const VectorOps<Real, Space>& v) {
  std::vector<double> elements(v.Dim());
  SubVector<double>(elements.data(), v.Dim()).CopyFromVec(v);
  return elements;
}

/// From Kaldi's text form.
template <class Object>
Object Parse(const std::string& text) {
  std::istringstream in(text);
  Object object;
  object.Read(in, /*binary=*/false);
  return object;
}

/// What Write gives, after the marker of a binary file.
template <class Object>
std::string Bytes(const Object& object, bool binary) {
  std::ostringstream out;
  if (binary) detail::WriteBinaryMarker(out);
  object.Write(out, binary);
  return out.str();
}

/// What << gives.
template <class Object>
std::string Printed(const Object& object) {
  std::ostringstream out;
  out << object;
  return out.str();
}

/// The object, written and read back.
template <class Result, class Object>
Result Reread(const Object& object, bool binary) {
  std::istringstream in(Bytes(object, binary));
  Result result;
  result.Read(in, detail::ReadBinaryMarker(in));
  return result;
}

/// N(0, 1).
inline Matrix<double> Random(int32 rows, int32 cols) {
  Matrix<double> a(rows, cols);
  a.SetRandn();
  return a;
}

/// A well-conditioned one.
inline Matrix<double> PositiveDefinite(int32 n) {
  Matrix<double> a(n, n);
  const Matrix<double> factor = Random(n, n);
  a.AddMatMat(1.0 / n, factor, kNoTrans, factor, kTrans, 0);
  a.AddToDiag(1);
  return a;
}

/// op(A) op(B)
inline Matrix<double> Times(const Matrix<double>& a, const Matrix<double>& b,
                            MatrixTransposeType ta = kNoTrans, MatrixTransposeType tb = kNoTrans) {
  Matrix<double> product(ta == kTrans ? a.NumCols() : a.NumRows(),
                         tb == kTrans ? b.NumRows() : b.NumCols());
  product.AddMatMat(1, a, ta, b, tb, 0);
  return product;
}

/// For a result of a few well-conditioned steps.
template <class Real>
inline constexpr double kTolerance = 64 * std::numeric_limits<Real>::epsilon();

/// The message of the Error that `body` throws.
template <class Body>
std::string ErrorOf(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace doppio::test

#define DOPPIO_RUN_ON_BOTH(Suite)                                           \
  INSTANTIATE_TEST_SUITE_P(                                                 \
      , Suite, testing::Values(::doppio::test::kCpu, ::doppio::test::kGpu), \
      [](const auto& run) { return run.param == ::doppio::test::kGpu ? "Gpu" : "Cpu"; })

#define EXPECT_ERROR(statement, text) \
  EXPECT_THAT(::doppio::test::ErrorOf([&] { statement; }), testing::HasSubstr(text))

/// Expects a matrix of any kind to be `expected`, up to the rounding of Real.
#define EXPECT_CLOSE(actual, expected)                                                       \
  EXPECT_LE(::doppio::test::RelativeError(Matrix<double>(actual), Matrix<double>(expected)), \
            ::doppio::test::kTolerance<Real>)

/// A test whose body runs with Real as float, and as double.
#define TEST_EACH_PRECISION(Suite, Name) \
  template <class Real>                  \
  void Suite##Name();                    \
  TEST_P(Suite, Name) {                  \
    Suite##Name<float>();                \
    Suite##Name<double>();               \
  }                                      \
  template <class Real>                  \
  void Suite##Name()
