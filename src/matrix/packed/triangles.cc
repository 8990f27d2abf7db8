// The triangles of a full matrix, and the calls between full and packed operands.

#include "kernels/ops/triangles.h"

#include "kernels/cpu/lapack.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/pnorm.h"
#include "matrix/bodies.h"
#include "matrix/packed/packed-views.h"

namespace doppio {
namespace {

template <class Real, class Space>
ops::Unpacked<Real> Unpack(const SpOps<Real, Space>& a) {
  return {a.Data(), true, true};
}

template <class Real, class Space>
ops::Unpacked<Real> Unpack(const TpOps<Real, Space>& a, MatrixTransposeType t) {
  return {a.Data(), t == kNoTrans, t == kTrans};
}

template <class Real, class Space>
void Pack(PackedOps<Real, Space>* to, const View<Real>& a, bool transpose, bool mean) {
  CheckSameShape("CopyFromMat", "a", a.shape, FullShape(*to));
  kernels::ForEach(Space{}, ops::PackLower<Real>{to->Data(), Strided<Real>(a, transpose), mean},
                   a.shape);
}

/// s = beta s + alpha A v
template <class Real, class Space>
void AddPackedVec(const char* call, VectorOps<Real, Space>* s, ops::Blend<Real> blend,
                  ops::Unpacked<Real> a, int32 n, const VectorOps<Real, Space>& v) {
  CheckSameDim(call, "the result", s->Dim(), n);
  CheckSameDim(call, "v", v.Dim(), n);
  if (n == 0) return;
  if (OnGpu(Space{})) {
    return kernels::ReduceRows(Space{}, ops::SumOfProducts<Real>{}, blend, s->Data(), {n, n}, a,
                               PerCol(v.View(), n));
  }
  // BLAS reads each stored element once and in order, which is over ten times faster here.
  DenseVector<Real, Space> product(n);
  Real* result = product.Data();
  if (a.lower && a.upper) {
    RunOnCpu(Space{}, [=, x = v.Data()] {
      kernels::cpu::MultiplySymmetric<Real>(n, 1, a.data, x, 1, 0, result, 1);
    });
  } else {
    product.CopyFromVec(v);
    RunOnCpu(Space{}, [=] { kernels::cpu::MultiplyTriangular(n, a.data, a.upper, result); });
  }
  s->AddVec(blend.alpha, product, blend.beta);
}

}  // namespace

template <class Real, class Space>
bool detail::IsNearlySymmetric(const MatrixOps<Real, Space>& a, Real tolerance) {
  const auto magnitude = [&](Real sign) {
    Dense<Real, Space> part(a);
    part.AddMat(sign, a, kTrans);
    part.SetZeroAboveDiag();
    return kernels::ReduceAll(Space{}, ops::SumOfAbs<Real>{}, part.View().shape, part.View());
  };
  return magnitude(-1) <= tolerance * magnitude(1);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::SetZeroAboveDiag() {
  kernels::ForEach(Space{}, ops::FillTriangle<Real>{View(), /*upper=*/true, /*mirror=*/false},
                   {Smaller(NumRows(), NumCols()), NumCols()});
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyLowerToUpper() {
  CheckSquare(__func__, View().shape);
  kernels::ForEach(Space{}, ops::FillTriangle<Real>{View(), /*upper=*/true, /*mirror=*/true},
                   View().shape);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::CopyUpperToLower() {
  CheckSquare(__func__, View().shape);
  kernels::ForEach(Space{}, ops::FillTriangle<Real>{View(), /*upper=*/false, /*mirror=*/true},
                   View().shape);
}

template <class Real, class Space>
template <class Other>
void MatrixOps<Real, Space>::CopyFromSp(const SpOps<Other, Space>& sp) {
  CheckSameShape(__func__, "sp", FullShape(sp), View().shape);
  kernels::Map(Space{}, ops::Copy{}, View(), Unpack(sp));
}

template <class Real, class Space>
template <class Other>
void MatrixOps<Real, Space>::CopyFromTp(const TpOps<Other, Space>& tp, MatrixTransposeType t) {
  CheckSameShape(__func__, "tp", FullShape(tp), View().shape);
  kernels::Map(Space{}, ops::Copy{}, View(), Unpack(tp, t));
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddSpVec(Real alpha, const SpOps<Real, Space>& a, const Vec& v,
                                      Real beta) {
  AddPackedVec(__func__, this, {alpha, beta}, Unpack(a), a.NumRows(), v);
}

template <class Real, class Space>
void VectorOps<Real, Space>::AddTpVec(Real alpha, const TpOps<Real, Space>& a,
                                      MatrixTransposeType t, const Vec& v, Real beta) {
  AddPackedVec(__func__, this, {alpha, beta}, Unpack(a, t), a.NumRows(), v);
}

template <class Real, class Space>
void SpOps<Real, Space>::CopyFromMat(const MatrixOps<Real, Space>& a, SpCopyType copy) {
  CheckSquare(__func__, a.View().shape);
  if (copy == kTakeMeanAndCheck) CheckMayWait(Space{});
  DOPPIO_CHECK(copy != kTakeMeanAndCheck || IsNearlySymmetric(a, static_cast<Real>(0.01)),
               "the matrix is more than 1% antisymmetric");
  Pack(this, a.View(), copy == kTakeUpper, copy == kTakeMean || copy == kTakeMeanAndCheck);
}

template <class Real, class Space>
void TpOps<Real, Space>::CopyFromMat(const MatrixOps<Real, Space>& a, MatrixTransposeType t) {
  Pack(this, a.View(), t == kTrans, /*mean=*/false);
}

template <class Real, class Space>
template <class Other>
void SpOps<Real, Space>::AddVec2(Real alpha, const VectorOps<Other, Space>& v) {
  DOPPIO_CHECK_DIM(v, this->NumRows());
  if constexpr (std::is_same_v<Real, Other>) {
    Snapshots snapshots(Space{});
    const Real* x = snapshots.Apart(Stored(*this), v.View()).data;
    kernels::ForEach(Space{}, ops::AddPackedOuter<Real>{this->Data(), alpha, x, x},
                     FullShape(*this));
  } else {
    AddVec2(alpha, DenseVector<Real, Space>(v));
  }
}

template <class Real, class Space>
void SpOps<Real, Space>::AddMat2(Real alpha, const MatrixOps<Real, Space>& a, MatrixTransposeType t,
                                 Real beta) {
  CheckProduct(__func__, FullShape(*this), ShapeOf(a.View(), t), ShapeOf(a.View(), Opposite(t)));
  Dense<Real, Space> full(*this);
  full.SymAddMat2(alpha, a, t, beta);
  CopyFromMat(full, kTakeLower);
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                       \
  template void MatrixOps<Real, Space>::SetZeroAboveDiag();                                   \
  template void MatrixOps<Real, Space>::CopyLowerToUpper();                                   \
  template void MatrixOps<Real, Space>::CopyUpperToLower();                                   \
  template void VectorOps<Real, Space>::AddSpVec(Real, const SpOps<Real, Space>&, const Vec&, \
                                                 Real);                                       \
  template void VectorOps<Real, Space>::AddTpVec(Real, const TpOps<Real, Space>&,             \
                                                 MatrixTransposeType, const Vec&, Real);      \
  template void SpOps<Real, Space>::CopyFromMat(const MatrixOps<Real, Space>&, SpCopyType);   \
  template void TpOps<Real, Space>::CopyFromMat(const MatrixOps<Real, Space>&,                \
                                                MatrixTransposeType);                         \
  template void SpOps<Real, Space>::AddMat2(Real, const MatrixOps<Real, Space>&,              \
                                            MatrixTransposeType, Real);                       \
  template bool detail::IsNearlySymmetric(const MatrixOps<Real, Space>&, Real);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

#define DOPPIO_INSTANTIATE_MIX(Real, Space, Other)                              \
  template void MatrixOps<Real, Space>::CopyFromSp(const SpOps<Other, Space>&); \
  template void MatrixOps<Real, Space>::CopyFromTp(const TpOps<Other, Space>&,  \
                                                   MatrixTransposeType);        \
  template void SpOps<Real, Space>::AddVec2(Real, const VectorOps<Other, Space>&);
DOPPIO_FOR_EACH_MIX(DOPPIO_INSTANTIATE_MIX)

}  // namespace doppio
