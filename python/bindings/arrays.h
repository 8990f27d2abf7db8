/// Views of the caller's arrays, and NumPy arrays that own the library's.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/typing.h>

#include <cstring>

#include "base/check.h"
#include "doppio/cudamatrix/cu-matrix.h"
#include "module.h"

namespace doppio::python {

/// A NumPy array, or a DLPack capsule of one on the GPU. Results are written into these too.
using Array = nb::ndarray<nb::ro, nb::c_contig>;

inline bool IsOnGpu(const Array& array) {
  return array.device_type() == nb::device::cuda::value ||
         array.device_type() == nb::device::cuda_managed::value;
}

/// Whether the Cu classes can use the array where it is.
inline bool IsOnDevice(const Array& array) { return IsOnGpu(array) == OnGpu(detail::Device{}); }

template <class T>
const T* DataOf(const Array& array) {
  if (array.dtype() != nb::dtype<T>()) detail::Fail("an array has the wrong type of element");
  return static_cast<const T*>(array.data());
}

/// The last axis gives the columns, and all others the rows.
inline detail::Shape ShapeOf(const Array& array) {
  size_t rows = 1;
  for (size_t axis = 0; axis + 1 < array.ndim(); ++axis) rows *= array.shape(axis);
  const size_t cols = array.ndim() == 0 ? 1 : array.shape(array.ndim() - 1);
  return {detail::LengthOf("an array", rows), detail::LengthOf("an array", cols)};
}

template <class Real, bool kOnDevice>
using VectorView = std::conditional_t<kOnDevice, CuSubVector<Real>, SubVector<Real>>;
template <class Real, bool kOnDevice>
using MatrixView = std::conditional_t<kOnDevice, CuSubMatrix<Real>, SubMatrix<Real>>;

template <class Real, bool kOnDevice>
MatrixView<Real, kOnDevice> MatrixOf(const Array& array) {
  const auto [rows, cols] = array.size() == 0 ? detail::Shape() : ShapeOf(array);
  return {DataOf<Real>(array), rows, cols, cols};
}

/// Calls use<Real, kOnDevice>(), with the array's precision and device.
template <class Use>
auto ByKindOf(const Array& array, Use use) {
  if (array.dtype() == nb::dtype<float>()) {
    return IsOnGpu(array) ? use.template operator()<float, true>()
                          : use.template operator()<float, false>();
  }
  return IsOnGpu(array) ? use.template operator()<double, true>()
                        : use.template operator()<double, false>();
}

/// An array of `data`, which lasts as long as `owner` and stays in place when that is moved.
template <class Owner, class T>
nb::any ToNumpy(Owner owner, const T* data, std::initializer_list<size_t> shape) {
  const nb::capsule capsule(new Owner(std::move(owner)),
                            [](void* held) noexcept { delete static_cast<Owner*>(held); });
  static T none{};  // NumPy takes null for no array.
  nb::ndarray<nb::numpy, T> array(data ? const_cast<T*>(data) : &none, shape, capsule);
  return nb::borrow<nb::any>(array.cast());
}

template <class T>
nb::any ToNumpy(std::vector<T> values) {
  const T* data = values.data();
  const size_t size = values.size();
  return ToNumpy(std::move(values), data, {size});
}

template <class Real>
nb::any ToNumpy(Vector<Real> vector) {
  const Real* data = vector.Data();
  const size_t size = vector.Dim();
  return ToNumpy(std::move(vector), data, {size});
}

template <class Real>
nb::any ToNumpy(Matrix<Real> matrix) {
  Real* data = matrix.Data();
  const size_t rows = matrix.NumRows(), cols = matrix.NumCols(), stride = matrix.Stride();
  for (size_t r = 1; stride != cols && r < rows; ++r) {
    std::memmove(data + r * cols, data + r * stride, sizeof(Real) * cols);
  }
  return ToNumpy(std::move(matrix), data, {rows, cols});
}

}  // namespace doppio::python
