// The small functions of namespace cu.

#include "doppio/matrix/cu-math.h"

#include "kernels/indexed-operands.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/training.h"
#include "matrix/lists.h"

namespace doppio {

template <class Real, class Space>
void cu::EnsureNonzero(const MatrixOps<Real, Space>& x, Given<Real> epsilon,
                       MatrixOps<Real, Space>* y) {
  DOPPIO_CHECK(epsilon > 0, "epsilon is {} but must be positive", epsilon);
  DOPPIO_CHECK_SAME_SHAPE(x, *y);
  kernels::Map(Space{}, ops::EnsureNonzero<Real>{epsilon}, y->View(), x.View());
}

template <class Real, class Space>
void cu::EnsureNonzero(const VectorOps<Real, Space>& x, Given<Real> epsilon,
                       VectorOps<Real, Space>* y) {
  DOPPIO_CHECK_DIM(*y, x.Dim());
  MatrixRef<Real, Space> row(y->View());
  EnsureNonzero(MatrixRef<Real, Space>(x.View()), epsilon, &row);
}

template <class Real, class Space>
void cu::Splice(const MatrixOps<Real, Space>& x, const Given<List<int32, Space>>& offsets,
                MatrixOps<Real, Space>* y) {
  CheckLength(__func__, offsets.Dim());
  const int32 cols = LengthOf(__func__, int64{x.NumCols()} * offsets.Dim());
  CheckSameShape(__func__, "y", y->View().shape, {x.NumRows(), cols});
  if (cols == 0) return;
  kernels::Map(Space{}, ops::Copy{}, y->View(),
               SplicedRows<Real>{x.View(), offsets.Data(), Divider(x.NumCols())});
}

template <class Real, class Space>
void cu::Randomize(const MatrixOps<Real, Space>& x, const Given<List<int32, Space>>& ix,
                   MatrixOps<Real, Space>* y) {
  DOPPIO_CHECK_SAME_SHAPE(x, *y);
  CheckRange(__func__, "rows", 0, ix.Dim(), x.NumRows());
  MatrixRef<Real, Space>({y->Data(), {ix.Dim(), y->NumCols()}, y->Stride()}).CopyRows(x, ix);
}

template <class Real, class Space>
void cu::RegularizeL1(MatrixOps<Real, Space>* weights, MatrixOps<Real, Space>* gradients,
                      Given<Real> l1, Given<Real> rate) {
  DOPPIO_CHECK_SAME_SHAPE(*weights, *gradients);
  CheckDisjoint(__func__, {weights->View(), gradients->View()});
  kernels::ForEach(Space{}, ops::RegularizeL1<Real>{weights->View(), gradients->View(), l1, rate},
                   weights->View().shape);
}

#define DOPPIO_INSTANTIATE(Real, Space)                                                          \
  template void cu::EnsureNonzero(const MatrixOps<Real, Space>&, Real, MatrixOps<Real, Space>*); \
  template void cu::EnsureNonzero(const VectorOps<Real, Space>&, Real, VectorOps<Real, Space>*); \
  template void cu::Splice(const MatrixOps<Real, Space>&, const List<int32, Space>&,             \
                           MatrixOps<Real, Space>*);                                             \
  template void cu::Randomize(const MatrixOps<Real, Space>&, const List<int32, Space>&,          \
                              MatrixOps<Real, Space>*);                                          \
  template void cu::RegularizeL1(MatrixOps<Real, Space>*, MatrixOps<Real, Space>*, Real, Real);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

}  // namespace doppio
