// A kernel for inside.cc, built as those of Kaldi's chain library are: as C++14, with one header,
// and on the thread's own default stream.

#include "cudamatrix/cu-matrixdim.h"

namespace {

__global__ void DoubleEach(float* data, MatrixDim dim, int64_t cycles) {
  for (const int64_t start = clock64(); clock64() - start < cycles;) {
  }
  const int32_cuda row = blockIdx.x;
  for (MatrixIndexT_cuda c = threadIdx.x; c < dim.cols; c += CU1DBLOCK)
    data[row * dim.stride + c] *= 2;
}

}  // namespace

void DoubleLater(float* data, MatrixDim dim, int64_t cycles) {
  void* arguments[] = {&data, &dim, &cycles};
  cudaLaunchKernel(DoubleEach, dim.rows, CU1DBLOCK, arguments);
}
