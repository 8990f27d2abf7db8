#include "doppio/cudamatrix/pinned-matrix.h"

#include "matrix/bodies.h"
#include "runtime/gpu.h"

namespace doppio {

struct detail::PinnedStorage {
  PinnedStorage(size_t bytes, bool pinned)
      : buffer(bytes, pinned ? MemoryKind::kPinned : MemoryKind::kHost),
        copied(pinned ? gpu::NewEvent() : nullptr) {}
  PinnedStorage(const PinnedStorage&) = delete;
  PinnedStorage& operator=(const PinnedStorage&) = delete;
  ~PinnedStorage() {
    try {
      if (copied != nullptr) gpu::WaitFor(copied);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The GPU has a fault, which the next call will report.
    }
  }

  Buffer buffer;
  gpu::Event copied;
};

template <class Real>
PinnedMatrix<Real>::PinnedMatrix(MatrixIndexT rows, MatrixIndexT cols, MatrixResizeType resize) {
  CheckShape(__func__, {rows, cols});
  const MatrixIndexT stride = DefaultStride(cols, sizeof(Real), Host{});
  storage_ = std::make_shared<PinnedStorage>(ArrayBytes(int64{rows} * stride, sizeof(Real)),
                                             OnGpu(Device{}));
  this->view_ = {storage_->buffer.As<Real>(), {rows, cols}, stride};
  if (resize != kUndefined) this->SetZero();
}

template <class Real>
void PinnedMatrix<Real>::Swap(PinnedMatrix* other) noexcept {
  storage_.swap(other->storage_);
  std::swap(this->view_, other->view_);
}

template <class Real>
void PinnedMatrix<Real>::CopyToMatAsync(CuMatrixBase<Real>* a) const {
  DOPPIO_CHECK_SAME_SHAPE(*this, *a);
  Queue(Device{}, a->View(), this->View());
}

template <class Real>
void PinnedMatrix<Real>::CopyFromMatAsync(const CuMatrixBase<Real>& a) {
  DOPPIO_CHECK_SAME_SHAPE(*this, a);
  if (a.Stride() < a.NumCols()) return CopyFromMatAsync(CuMatrix<Real>(a));
  Queue(Device{}, this->View(), a.View());
}

template <class Real>
void PinnedMatrix<Real>::Queue(Device space, const detail::View<Real>& to,
                               const detail::View<Real>& from) const {
  if (to.shape.Size() == 0) return;
  if (OnGpu(space) && storage_->copied == nullptr) {
    Fail("{}: the PinnedMatrix was made before the GPU was selected", space.call);
  }
  if (Recording* recording = Recording::Current()) recording->Keep(storage_);
  QueueCopy(space, RowsOf(to, from));
  if (OnGpu(space)) gpu::QueueEvent(storage_->copied);
}

template <class Real>
void PinnedMatrix<Real>::Wait() const {
  CheckMayWait(Device{});
  if (storage_ != nullptr && storage_->copied != nullptr) gpu::WaitFor(storage_->copied);
}

template class PinnedMatrix<float>;
template class PinnedMatrix<double>;

}  // namespace doppio
