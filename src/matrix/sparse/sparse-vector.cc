#include "doppio/matrix/sparse-vector.h"

#include <algorithm>
#include <istream>
#include <ostream>
#include <span>

#include "base/text.h"
#include "doppio/base/io-funcs.h"
#include "doppio/matrix/sparse-matrix.h"
#include "matrix/bodies.h"
#include "matrix/storage/serialize.h"

namespace doppio {

template <class Real>
SparseVector<Real>::SparseVector(MatrixIndexT dim, std::vector<Pair> pairs) : SparseVector(dim) {
  std::stable_sort(pairs.begin(), pairs.end(),
                   [](const Pair& a, const Pair& b) { return a.first < b.first; });
  for (const auto& [index, value] : pairs) {
    CheckRange("SparseVector", "elements", index, 1, dim);
    if (pairs_.empty() || pairs_.back().first != index) pairs_.emplace_back(index, 0);
    pairs_.back().second += value;
  }
  std::erase_if(pairs_, [](const Pair& pair) { return pair.second == 0; });
}

template <class Real>
SparseVector<Real>::SparseVector(const VectorBase<Real>& v) : dim_(v.Dim()) {
  for (MatrixIndexT i = 0; i < dim_; ++i) {
    if (v(i) != 0) pairs_.emplace_back(i, v(i));
  }
}

template <class Real>
void SparseVector<Real>::Resize(MatrixIndexT dim, MatrixResizeType resize) {
  CheckLength(__func__, dim);
  std::erase_if(pairs_, [&](const Pair& pair) { return resize != kCopyData || pair.first >= dim; });
  dim_ = dim;
}

template <class Real>
template <class Other>
void SparseVector<Real>::AddToVec(Real alpha, VectorBase<Other>* v) const {
  DOPPIO_CHECK_DIM(*v, dim_);
  for (const auto& [index, value] : pairs_) (*v)(index) += static_cast<Other>(alpha * value);
}

template <class Real>
void SparseVector<Real>::Scale(Real factor) {
  for (Pair& pair : pairs_) pair.second *= factor;
}

template <class Real>
void SparseVector<Real>::SetRandn(double zero_probability) {
  SparseMatrix<Real> row(1, dim_);
  row.SetRandn(zero_probability);
  Swap(row.Data());
}

template <class Real>
Real SparseVector<Real>::Sum() const {
  double sum = 0;
  for (const Pair& pair : pairs_) sum += pair.second;
  return static_cast<Real>(sum);
}

template <class Real>
Real SparseVector<Real>::Max(MatrixIndexT* index) const {
  DOPPIO_CHECK(dim_ > 0, "the vector is empty");
  MatrixIndexT gap = 0;  // The first index that is not stored.
  while (gap < NumElements() && pairs_[gap].first == gap) ++gap;
  Pair best = gap < dim_ ? Pair(gap, 0) : pairs_[0];
  for (const Pair& pair : pairs_) {
    if (pair.second > best.second || (pair.second == best.second && pair.first < best.first))
      best = pair;
  }
  *index = best.first;
  return best.second;
}

template <class Real>
void SparseVector<Real>::Write(std::ostream& out, bool binary) const {
  WriteCount(out, binary, "SV", "dim=", dim_);
  binary ? WriteBasicType(out, binary, NumElements()) : WriteToken(out, binary, "[");
  for (const auto& [index, value] : pairs_) {
    WriteBasicType(out, binary, index);
    WriteBasicType(out, binary, value);
  }
  if (!binary) WriteToken(out, binary, "]");
}

template <class Real>
void SparseVector<Real>::Read(std::istream& in, bool binary) {
  SparseVector read(ReadCount(in, binary, "SV", "dim="));
  if (!binary) ExpectToken(in, binary, "[");
  const int32 count = binary ? ReadValue<int32>(in, binary) : 0;
  CheckRange(__func__, "elements", 0, count, read.dim_);
  while (binary ? read.NumElements() < count : Peek(in, binary) != ']') {
    const auto index = ReadValue<int32>(in, binary);
    CheckRange(__func__, "elements", index, 1, read.dim_);
    DOPPIO_CHECK(read.pairs_.empty() || index > read.pairs_.back().first,
                 "the index {} does not rise from the one before", index);
    read.pairs_.emplace_back(index, ReadValue<Real>(in, binary));
  }
  if (!binary) in.get();
  Swap(&read);
}

template <class Real>
Real VecSvec(const VectorBase<Real>& u, const SparseVector<Real>& v) {
  DOPPIO_CHECK_DIM(v, u.Dim());
  double sum = 0;
  for (const auto& [index, value] : std::span(v.Data(), v.NumElements())) sum += u(index) * value;
  return static_cast<Real>(sum);
}

#define DOPPIO_INSTANTIATE(Real)                                               \
  template class SparseVector<Real>;                                           \
  template void SparseVector<Real>::AddToVec(Real, VectorBase<float>*) const;  \
  template void SparseVector<Real>::AddToVec(Real, VectorBase<double>*) const; \
  template Real VecSvec(const VectorBase<Real>&, const SparseVector<Real>&);
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
