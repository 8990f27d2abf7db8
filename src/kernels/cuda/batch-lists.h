/// Tells a kernel where the matrices of a batch of products lie.
#pragma once

#include <vector>

#include "kernels/gemm.h"

namespace doppio::detail::kernels::cuda {

/// Copies to the GPU where each a begins, then each b, then each c.
template <class T>
void UploadLists(std::span<const Product<T>> products, T** lists) {
  std::vector<T*> all;
  all.reserve(3 * products.size());
  for (const auto matrix : {&Product<T>::a, &Product<T>::b, &Product<T>::c}) {
    for (const Product<T>& product : products) all.push_back((product.*matrix).data);
  }
  CopyBytes(RouteBetween(Host{}, Device{}), lists, all.data(), sizeof(T*) * all.size());
}

}  // namespace doppio::detail::kernels::cuda
