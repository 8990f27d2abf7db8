#include "doppio/fused/inputs.h"

#include <algorithm>

#include "base/check.h"

namespace doppio::detail::fused {
namespace {

Shape AsSeen(const Stored& in) {
  return in.kind == Kind::kTransposed ? Shape{in.shape.cols, in.shape.rows} : in.shape;
}

bool IsMatrix(const Stored& in) { return in.kind == Kind::kMatrix || in.kind == Kind::kTransposed; }

}  // namespace

void CheckInputs(const char* call, Shape work, std::initializer_list<Stored> inputs) {
  for (int number = 1; const Stored& in : inputs) {
    const Shape seen = AsSeen(in);
    if (IsMatrix(in) && (seen.rows != work.rows || seen.cols != work.cols)) {
      Fail("{}: input {} is {}x{}{} but must be {}x{}", call, number, seen.rows, seen.cols,
           in.kind == Kind::kTransposed ? " once transposed," : "", work.rows, work.cols);
    }
    const int32 dim = in.kind == Kind::kColVector ? work.rows : work.cols;
    if (!IsMatrix(in) && in.kind != Kind::kScalar && seen.cols != dim) {
      Fail("{}: input {} has {} elements but must have {}", call, number, seen.cols, dim);
    }
    ++number;
  }
}

Shape SharedShape(const char* call, std::initializer_list<Stored> inputs) {
  const Shape shape = AsSeen(*std::ranges::find_if(
      inputs, [](const Stored& in) { return IsMatrix(in) || in.kind == Kind::kVector; }));
  CheckInputs(call, shape, inputs);
  return shape;
}

void CheckResultDim(const char* call, int32 dim, int32 wanted, const char* lines) {
  if (dim == wanted) return;
  Fail("{}: the result has {} elements, but the inputs have {} {}", call, dim, wanted, lines);
}

void FailWithoutNvcc(const char* call) {
  Fail(
      "{}: a GPU is selected, but nvcc did not compile the file that makes this call, so its "
      "functor has no code for a GPU. Install the CUDA toolkit and name the file in CMake's "
      "doppio_fused_sources, or select no GPU",
      call);
}

}  // namespace doppio::detail::fused
