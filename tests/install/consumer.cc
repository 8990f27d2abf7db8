#include <doppio/cudamatrix/cu-matrix.h>

#include <iostream>

int main() {
  doppio::CuDevice::Instantiate().SelectGpuId("optional");
  doppio::CuMatrix<float> x(512, 3000);
  doppio::CuMatrix<float> y(512, 300);
  x.SetRandn();
  y.GroupPnorm(x, 2);
  y.ApplySoftMaxPerRow();
  std::cout << y.Sum() << '\n';  // 512
}
