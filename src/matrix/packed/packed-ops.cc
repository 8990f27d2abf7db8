// Packed matrices as storage: a list of elements, and a diagonal within it.

#include "doppio/matrix/packed-ops.h"

#include <cmath>

#include "kernels/ops/elementwise.h"
#include "kernels/ops/triangles.h"
#include "matrix/totals.h"

namespace doppio {
namespace {

template <class Real, class Space>
MatrixRef<Real, Space> Elements(const PackedOps<Real, Space>& a) {
  return MatrixRef<Real, Space>(Stored(a));
}

void CheckSameSide(const char* call, int32 found, int32 wanted) {
  CheckSameShape(call, "a", {found, found}, {wanted, wanted});
}

}  // namespace

template <class Real, class Space>
void PackedOps<Real, Space>::Resize(MatrixIndexT rows, MatrixResizeType resize) {
  CheckLength(__func__, rows);
  CheckResizeType(resize, Space{});
  if (rows != rows_) {
    PackedOps old;
    Swap(&old);
    if (resize != kCopyData) old = PackedOps();  // Frees first, which lowers the peak.
    buffer_ = Buffer(ArrayBytes(TriangleSize(rows), sizeof(Real)), Space{});
    rows_ = rows;
    if (resize == kCopyData) {
      SetZero();
      CopyBytes(RouteBetween(Host{}, Host{}), Data(), old.Data(),
                Smaller(SizeInBytes(), old.SizeInBytes()));
    }
  }
  if (resize == kSetZero) SetZero();
}

template <class Real, class Space>
template <class Other, class OtherSpace>
void PackedOps<Real, Space>::CopyFromPacked(const PackedOps<Other, OtherSpace>& a) {
  CheckSameSide(__func__, a.NumRows(), rows_);
  Elements(*this).CopyFromMat(Elements(a));
}

template <class Real, class Space>
template <class Other>
void PackedOps<Real, Space>::CopyFromVec(const VectorOps<Other, Space>& v) {
  DOPPIO_CHECK_DIM(v, TriangleSize(rows_));
  Elements(*this).CopyRowsFromVec(v);
}

template <class Real, class Space>
void PackedOps<Real, Space>::SetZero() {
  ZeroBytes(Data(), SizeInBytes(), Space{});
}

template <class Real, class Space>
void PackedOps<Real, Space>::SetUnit() {
  SetZero();
  SetDiag(1);
}

template <class Real, class Space>
void PackedOps<Real, Space>::SetRandn() {
  Elements(*this).SetRandn();
}

template <class Real, class Space>
void PackedOps<Real, Space>::Scale(Real factor) {
  Elements(*this).Scale(factor);
}

template <class Real, class Space>
void PackedOps<Real, Space>::AddPacked(Real alpha, const PackedOps& a) {
  CheckSameSide(__func__, a.NumRows(), rows_);
  Elements(*this).AddMat(alpha, Elements(a));
}

template <class Real, class Space>
void PackedOps<Real, Space>::SetDiag(Real value) {
  kernels::Map(Space{}, ops::Constant<Real>{value}, DiagonalOf(*this));
}

template <class Real, class Space>
void PackedOps<Real, Space>::AddToDiag(Real value) {
  kernels::Map(Space{}, ops::AddConstant<Real>{value}, DiagonalOf(*this), DiagonalOf(*this));
}

template <class Real, class Space>
void PackedOps<Real, Space>::ScaleDiag(Real factor) {
  kernels::Map(Space{}, ops::Scale<Real>{factor}, DiagonalOf(*this), DiagonalOf(*this));
}

template <class Real, class Space>
Real PackedOps<Real, Space>::Trace() const {
  return Totals<Real, Space>(__func__).Trace(*this);
}

template <class Real, class Space>
Real PackedOps<Real, Space>::Max() const {
  return Elements(*this).Max();
}

template <class Real, class Space>
Real PackedOps<Real, Space>::Min() const {
  return Elements(*this).Min();
}

template <class Real, class Space>
void VectorOps<Real, Space>::CopyDiagFromPacked(const PackedOps<Real, Space>& a) {
  CheckSameDim(__func__, "the vector", Dim(), a.NumRows());
  kernels::Map(Space{}, ops::Copy{}, AsColumn(View()), DiagonalOf(a));
}

template <class Real, class Other, class Space>
Real TraceSpSp(const SpOps<Real, Space>& a, const SpOps<Other, Space>& b) {
  return Totals<Real, Space>(__func__).TraceSpSp(a, b);
}

template <class Real, class Space>
Real SpOps<Real, Space>::FrobeniusNorm() const {
  const Real norm = std::sqrt(Totals<Real, Space>(__func__).TraceSpSp(*this, *this));
  return IsReliableNorm(norm) ? norm : Dense<Real, Space>(*this).FrobeniusNorm();
}

template <class Real, class Space>
bool SpOps<Real, Space>::ApproxEqual(const SpOps& a, float tolerance) const {
  CheckMayWait(Space{});
  CheckSameSide(__func__, a.NumRows(), this->NumRows());
  const Dense<Real, Space> own(*this), other(a);
  return own.ApproxEqual(other, tolerance) || other.ApproxEqual(own, tolerance);
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                    \
  template void PackedOps<Real, Space>::Resize(MatrixIndexT, MatrixResizeType);            \
  template void PackedOps<Real, Space>::SetZero();                                         \
  template void PackedOps<Real, Space>::SetUnit();                                         \
  template void PackedOps<Real, Space>::SetRandn();                                        \
  template void PackedOps<Real, Space>::Scale(Real);                                       \
  template void PackedOps<Real, Space>::AddPacked(Real, const PackedOps&);                 \
  template void PackedOps<Real, Space>::SetDiag(Real);                                     \
  template void PackedOps<Real, Space>::AddToDiag(Real);                                   \
  template void PackedOps<Real, Space>::ScaleDiag(Real);                                   \
  template Real PackedOps<Real, Space>::Trace() const;                                     \
  template Real PackedOps<Real, Space>::Max() const;                                       \
  template Real PackedOps<Real, Space>::Min() const;                                       \
  template void VectorOps<Real, Space>::CopyDiagFromPacked(const PackedOps<Real, Space>&); \
  template Real SpOps<Real, Space>::FrobeniusNorm() const;                                 \
  template bool SpOps<Real, Space>::ApproxEqual(const SpOps&, float) const;
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

#define DOPPIO_INSTANTIATE_MIX(Real, Space, Other)                                       \
  template void PackedOps<Real, Space>::CopyFromPacked(const PackedOps<Other, Host>&);   \
  template void PackedOps<Real, Space>::CopyFromPacked(const PackedOps<Other, Device>&); \
  template void PackedOps<Real, Space>::CopyFromVec(const VectorOps<Other, Space>&);     \
  template Real TraceSpSp(const SpOps<Real, Space>&, const SpOps<Other, Space>&);
DOPPIO_FOR_EACH_MIX(DOPPIO_INSTANTIATE_MIX)

}  // namespace doppio
