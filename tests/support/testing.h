/// What the tests share. A test that needs the GPU has "Gpu" in its name.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "doppio/cudamatrix/cu-matrix.h"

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

enum Place { kCpu, kGpu };

/// A test that runs once with the Cu classes on each.
class OnBoth : public Test, public testing::WithParamInterface<Place> {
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
