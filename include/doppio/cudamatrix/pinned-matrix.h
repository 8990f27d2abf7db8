/// Host matrices in pinned memory, for copies that overlap other work.
#pragma once

#include <memory>

#include "doppio/cudamatrix/cu-matrix.h"

namespace doppio {
namespace detail {
struct PinnedStorage;
}

/// A host matrix that the GPU can copy at the full rate of the bus, while the host goes on. Pinning
/// is slow, so keep it. Made with no GPU selected, it is ordinary memory.
template <class Real>
class DOPPIO_API PinnedMatrix : public MatrixBase<Real> {
 public:
  PinnedMatrix() = default;
  PinnedMatrix(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize = kSetZero);
  PinnedMatrix(PinnedMatrix&& other) noexcept { Swap(&other); }
  PinnedMatrix& operator=(PinnedMatrix&& other) noexcept {
    PinnedMatrix(std::move(other)).Swap(this);
    return *this;
  }
  /// The destructor waits for any copy that is under way.
  ~PinnedMatrix() = default;

  void Swap(PinnedMatrix* other) noexcept;

  /// These copies are queued in order with the thread's Cu calls, and return at once. Until Wait(),
  /// do not write the elements, nor read those on their way here. A CuGraph copies anew in each
  /// replay.
  void CopyToMatAsync(CuMatrixBase<Real>* a) const;
  void CopyFromMatAsync(const CuMatrixBase<Real>& a);

  /// Returns when the last of those copies is done, whatever was queued after it.
  void Wait() const;

 private:
  void Queue(detail::Device space, const detail::View<Real>& to,
             const detail::View<Real>& from) const;

  std::shared_ptr<detail::PinnedStorage> storage_;  ///< shared with the graphs that copy it
};

}  // namespace doppio
