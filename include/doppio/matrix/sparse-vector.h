/// Sparse vectors in host memory.
#pragma once

#include <iosfwd>
#include <utility>
#include <vector>

#include "doppio/matrix/vector.h"

namespace doppio {

/// A length, and pairs of an index and a value by rising index.
template <class Real>
class DOPPIO_API SparseVector {
  using Pair = std::pair<MatrixIndexT, Real>;

 public:
  SparseVector() = default;
  explicit SparseVector(MatrixIndexT dim) { Resize(dim); }
  /// Sorts the pairs, adds up those with the same index, and drops zeros.
  SparseVector(MatrixIndexT dim, std::vector<Pair> pairs);
  explicit SparseVector(const VectorBase<Real>& v);

  MatrixIndexT Dim() const { return dim_; }
  MatrixIndexT NumElements() const { return static_cast<MatrixIndexT>(pairs_.size()); }
  /// The i-th pair.
  const Pair& GetElement(MatrixIndexT i) const {
    detail::CheckRange("GetElement", "stored elements", i, 1, NumElements());
    return pairs_[i];
  }
  Pair* Data() { return pairs_.data(); }
  const Pair* Data() const { return pairs_.data(); }

  void Resize(MatrixIndexT dim, MatrixResizeType resize = kSetZero);
  void Swap(SparseVector* other) noexcept { std::swap(*this, *other); }

  template <class Other>
  void CopyFromSvec(const SparseVector<Other>& v) {
    pairs_ = std::vector<Pair>(v.Data(), v.Data() + v.NumElements());
    dim_ = v.Dim();
  }
  /// v = s, with its zeros.
  template <class Other>
  void CopyElementsToVec(VectorBase<Other>* v) const {
    v->SetZero();
    AddToVec(1, v);
  }
  /// v += alpha s
  template <class Other>
  void AddToVec(Real alpha, VectorBase<Other>* v) const;

  void Scale(Real factor);
  /// Each element is absent with that probability, and else drawn from N(0, 1).
  void SetRandn(double zero_probability);

  Real Sum() const;
  /// The largest element, counting the zeros that are not stored. `index` gets its first position.
  Real Max(MatrixIndexT* index) const;

  /// In Kaldi's binary or text form.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  template <class, class>
  friend class SparseOps;

  MatrixIndexT dim_ = 0;
  std::vector<Pair> pairs_;
};

/// The dot product.
template <class Real>
DOPPIO_API Real VecSvec(const VectorBase<Real>& u, const SparseVector<Real>& v);

}  // namespace doppio
