#include "doppio/matrix/matrix-common.h"

#include <atomic>
#include <limits>

#include "base/check.h"
#include "doppio/base/random.h"

namespace doppio::detail {
namespace {

std::atomic<bool> debug_strides{false};

MatrixIndexT StrideIfItFits(int64 stride, MatrixIndexT cols) {
  return stride > std::numeric_limits<MatrixIndexT>::max() ? cols
                                                           : static_cast<MatrixIndexT>(stride);
}

}  // namespace

void FailRange(const char* call, const char* items, int64 offset, int64 count, int64 size) {
  if (count == 1) Fail("{}: {} is not among the {} {}", call, offset, size, items);
  Fail("{}: {} {} from {} on do not lie within {}", call, count, items, offset, size);
}

void CheckShape(const char* call, Shape shape) {
  if ((shape.rows > 0 && shape.cols > 0) || (shape.rows == 0 && shape.cols == 0)) return;
  Fail("{}: a matrix cannot be {}x{}; the only empty one is 0x0", call, shape.rows, shape.cols);
}

void CheckLength(const char* call, int32 length) {
  if (length < 0) Fail("{}: the length {} is negative", call, length);
}

int32 LengthOf(const char* call, size_t size) {
  if (size > std::numeric_limits<int32>::max()) {
    Fail("{}: {} elements are more than a list can hold", call, size);
  }
  return static_cast<int32>(size);
}

void CheckResizeType(MatrixResizeType resize, Device /*space*/) {
  if (resize == kCopyData) Fail("Resize: kCopyData is for the host classes only");
}

MatrixIndexT DefaultStride(MatrixIndexT cols, int element_size, Host /*space*/) {
  // Long rows start on a GPU cache line. Short ones would waste too much of it.
  const int alignment = int64{cols} * element_size >= 512 ? 128 : 16;
  return StrideIfItFits(RoundUp(cols, alignment / element_size), cols);
}

MatrixIndexT DefaultStride(MatrixIndexT cols, int element_size, Device /*space*/) {
  if (!debug_strides.load(std::memory_order_relaxed) || cols == 0) {
    return DefaultStride(cols, element_size, Host{});
  }
  static std::atomic<uint64> count{0};
  return StrideIfItFits(cols + static_cast<int64>(RandomStream{0, 0}.At(count++).low % 8), cols);
}

bool SetDebugStrideMode(bool on) { return debug_strides.exchange(on); }

}  // namespace doppio::detail
