/// Vectors on the device. Their methods are in matrix/vector-ops.h and matrix/owners.h.
#pragma once

#include "doppio/cudamatrix/cu-array.h"
#include "doppio/cudamatrix/cu-device.h"
#include "doppio/cudamatrix/cu-value.h"
#include "doppio/matrix/vector.h"

namespace doppio {
namespace detail {

/// A Cu object as its host twin. Neither has any member but those of the Ops class, so both have
/// one layout; the barrier keeps the compiler from telling them apart by type.
template <class Twin, class Object>
Twin& AsHost(const char* call, const Object& object) {
  static_assert(sizeof(Twin) == sizeof(Object));
  CheckMayWait(Device(call));
  if (OnGpu(Device{})) throw Error(std::string(call) + ": the elements are on the GPU");
  void* address = const_cast<Object*>(&object);
  asm volatile("" : "+r"(address) : : "memory");
  return *static_cast<Twin*>(address);
}

}  // namespace detail

template <class Real>
class DOPPIO_API CuSubVector;
template <class Real>
class DOPPIO_API CuScalar;

template <class Real>
class DOPPIO_API CuVectorBase : public VectorOps<Real, detail::Device> {
  using Ops = VectorOps<Real, detail::Device>;

 public:
  CuValue<Real> operator()(MatrixIndexT i) { return this->Address(i); }
  Real operator()(MatrixIndexT i) const { return CuValue<Real>(this->Address(i)); }

  CuSubVector<Real> Range(MatrixIndexT offset, MatrixIndexT dim) const {
    return {*this, offset, dim};
  }

  /// The same elements as a host vector. Throws once a GPU is selected.
  VectorBase<Real>& Vec() { return detail::AsHost<VectorBase<Real>>("Vec", *this); }
  const VectorBase<Real>& Vec() const { return detail::AsHost<VectorBase<Real>>("Vec", *this); }

  /// These overloads take a factor that is on the device.
  using Ops::AddVec;
  using Ops::Scale;
  void Scale(const CuScalar<Real>& factor);
  void AddVec(const CuScalar<Real>& alpha, const Ops& v);

  /// Over the whole vector.
  void ApplySoftMax() { this->SoftMaxInPlace(/*take_log=*/false, nullptr); }
  void ApplyLogSoftMax() { this->SoftMaxInPlace(/*take_log=*/true, nullptr); }

 protected:
  CuVectorBase() = default;
  ~CuVectorBase() = default;
};

/// Owns its elements.
template <class Real>
class DOPPIO_API CuVector : public detail::VectorOwner<CuVectorBase<Real>> {
  using Owner = detail::VectorOwner<CuVectorBase<Real>>;

 public:
  using Owner::Owner;
  CuVector() = default;
  // NOLINTBEGIN(google-explicit-constructor): Kaldi's are implicit.
  CuVector(MatrixIndexT dim, MatrixResizeType resize = kSetZero) : Owner(dim, resize) {}
  CuVector(const CuVectorBase<Real>& v) : Owner(v) {}
  CuVector(const VectorBase<Real>& v) : Owner(v) {}
  // NOLINTEND(google-explicit-constructor)

  CuVector& operator=(const CuVectorBase<Real>& v) {
    this->Assign(v);
    return *this;
  }
  CuVector& operator=(const VectorBase<Real>& v) {
    this->Assign(v);
    return *this;
  }

  /// At BaseFloat's precision, as in Kaldi.
  template <class Stored = BaseFloat>
  void Write(std::ostream& out, bool binary) const {
    Vector<Stored>(*this).Write(out, binary);
  }
};

/// A view. It owns nothing, copies are shallow, and a view of a const vector is writable.
template <class Real>
class DOPPIO_API CuSubVector : public CuVectorBase<Real> {
 public:
  CuSubVector(const CuVectorBase<Real>& v, MatrixIndexT offset, MatrixIndexT dim) {
    this->PointAt(v, offset, dim);
  }
  CuSubVector(const MatrixOps<Real, detail::Device>& a, MatrixIndexT row) {
    this->PointAt(a.RowData(row), a.NumCols());
  }
  CuSubVector(const Real* data, MatrixIndexT dim) { this->PointAt(data, dim); }
  CuSubVector(const CuSubVector& other) : CuSubVector(other.Data(), other.Dim()) {}
  CuSubVector& operator=(const CuSubVector&) = delete;
};

}  // namespace doppio
