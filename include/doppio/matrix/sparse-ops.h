/// The operations of sparse matrices, declared once for the host and the device.
#pragma once

#include <iosfwd>
#include <utility>

#include "doppio/kernels/sparse-view.h"
#include "doppio/matrix/functions.h"

namespace doppio {

/// The methods of CuSparseMatrix. SparseMatrix, which is a list of rows, computes through the host
/// form of this class. A call that is given a whole matrix resizes S.
template <class Real, class Space>
class DOPPIO_API SparseOps {
  using Indexes = detail::List<int32, Space>;

 public:
  SparseOps() = default;
  SparseOps(const SparseOps& other, MatrixTransposeType t = kNoTrans) { CopyFromSmat(other, t); }
  SparseOps(SparseOps&& other) noexcept { Swap(&other); }
  template <class Other>
  explicit SparseOps(const SparseMatrix<Other>& a) {
    CopyFromSmat(a);
  }
  /// Row i has a 1, or weights(i), in column ix[i] of `cols`; nothing if that is negative. Then the
  /// matrix is transposed, if asked.
  SparseOps(const Indexes& ix, int32 cols, MatrixTransposeType t = kNoTrans) {
    SetOneHot(ix, nullptr, cols, t);
  }
  SparseOps(const Indexes& ix, const VectorOps<Real, Space>& weights, int32 cols,
            MatrixTransposeType t = kNoTrans) {
    SetOneHot(ix, &weights, cols, t);
  }
  ~SparseOps() = default;

  SparseOps& operator=(SparseOps other) noexcept {
    Swap(&other);
    return *this;
  }

  /// Moves no data within one space.
  void Swap(SparseOps* other) noexcept {
    std::swap(view_, other->view_);
    starts_.Swap(&other->starts_);
    entries_.Swap(&other->entries_);
  }
  void Swap(SparseMatrix<Real>* other) {
    SparseOps incoming(*other);
    CopyToSmat(other);
    Swap(&incoming);
  }

  MatrixIndexT NumRows() const { return view_.shape.rows; }
  MatrixIndexT NumCols() const { return view_.shape.cols; }
  /// The number of elements that are stored.
  MatrixIndexT NumElements() const { return view_.count; }
  Real Sum() const;
  Real FrobeniusNorm() const;

  /// What the engines work on; not part of the public interface.
  const detail::SparseView<Real>& View() const {
    detail::Accessed(Space{}, view_.starts);
    return view_;
  }

  void CopyFromSmat(const SparseOps& a, MatrixTransposeType t = kNoTrans);
  template <class Other>
  void CopyFromSmat(const SparseMatrix<Other>& a);
  template <class Other>
  void CopyToSmat(SparseMatrix<Other>* a) const;
  /// A = op(S), with its zeros.
  template <class Other>
  void CopyToMat(MatrixOps<Other, Space>* a, MatrixTransposeType t = kNoTrans) const;
  /// The stored values, row by row.
  void CopyElementsToVec(VectorOps<Real, Space>* v) const;
  /// Row i is A's row ix[i].
  void SelectRows(const Indexes& ix, const SparseOps& a);
  /// Each element is absent with that probability, and else drawn from N(0, 1).
  void SetRandn(double zero_probability);

  /// In Kaldi's binary or text form.
  void Write(std::ostream& out, bool binary) const;
  void Read(std::istream& in, bool binary);

 private:
  /// Allocate the row starts, or `count` entries, and leave them uninitialised.
  void AllocateRows(detail::Shape shape);
  void AllocateEntries(int64 count);

  template <class Source>
  void Build(detail::Shape shape, const Source& source);
  void SetOneHot(const Indexes& ix, const VectorOps<Real, Space>* weights, int32 cols,
                 MatrixTransposeType t);

  detail::SparseView<Real> view_;
  detail::Buffer starts_;
  detail::Buffer entries_;
};

}  // namespace doppio
