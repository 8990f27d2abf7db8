#include "doppio/cudamatrix/cu-array.h"

#include "doppio/kernels/ops/reductions.h"
#include "kernels/ops/elementwise.h"
#include "kernels/ops/integers.h"
#include "matrix/bodies.h"

namespace doppio::detail {

void SetIntegers(List<int32, Device>* list, int32 value) {
  kernels::Map(Device{}, ops::Constant<int32>{value}, AsRow(list->Data(), list->Dim()));
}

void AddToIntegers(List<int32, Device>* list, int32 value) {
  const View<int32> row = AsRow(list->Data(), list->Dim());
  kernels::Map(Device{}, ops::AddConstant<int32>{value}, row, row);
}

void NumberIntegers(List<int32, Device>* list, int32 base) {
  kernels::Map(Device{}, ops::Sequence{base}, AsRow(list->Data(), list->Dim()), Positions{});
}

void MoveBytes(void* to, const void* from, size_t bytes) {
  const Device space("CopyFromArray");
  const Route route = RouteBetween(space, space);
  if (to == from || !Overlap({to, bytes}, {from, bytes})) return CopyBytes(route, to, from, bytes);
  const Buffer copy(bytes, space);
  CopyBytes(route, copy.As<void>(), from, bytes);
  CopyBytes(route, to, copy.As<void>(), bytes);
}

template <class T>
T ExtremeNumber(const List<T, Device>& list, bool largest) {
  const View<T> row = AsRow(list.Data(), list.Dim());
  return largest ? kernels::ReduceAll(Device{}, ops::Max<T>{}, row.shape, row)
                 : kernels::ReduceAll(Device{}, ops::Min<T>{}, row.shape, row);
}

template int32 ExtremeNumber(const List<int32, Device>&, bool);
template float ExtremeNumber(const List<float, Device>&, bool);
template double ExtremeNumber(const List<double, Device>&, bool);

}  // namespace doppio::detail
