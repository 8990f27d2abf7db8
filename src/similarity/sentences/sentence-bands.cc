#include "similarity/sentences/sentence-bands.h"

#include "doppio/cudamatrix/cu-array.h"
#include "kernels/gemm.h"
#include "matrix/bodies.h"
#include "runtime/interrupt.h"
#include "runtime/memory/bulk-copier.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail {
namespace {

/// A matrix in `memory`, whose rows start cache lines.
template <class T, class Space>
View<T> NewMatrix(Space space, Shape shape, Buffer* memory) {
  const int64 stride = RoundUp(shape.cols, 128 / sizeof(T));
  *memory = Buffer(ArrayBytes(shape.rows * stride, sizeof(T)), space);
  return {memory->As<T>(), shape, stride};
}

/// The rows of those words, and of similarities also only their columns.
template <class Space, class T, class Indexes>
View<T> CutDown(const View<T>& table, const Indexes& words, int32 count, bool has_vectors,
                Buffer* memory) {
  const View<T> rows = NewMatrix<T>(Space{}, {count, table.shape.cols}, memory);
  MatrixRef<T, Space>(rows).CopyRows(MatrixRef<T, Space>(table), words);
  if (has_vectors) return rows;
  const Buffer whole_rows = std::move(*memory);
  const View<T> square = NewMatrix<T>(Space{}, {count, count}, memory);
  MatrixRef<T, Space>(square).CopyCols(MatrixRef<T, Space>(rows), words);
  return square;
}

}  // namespace

template <class Real>
SentenceBands<Real>::SentenceBands(const char* call, const Sentences& sentences,
                                   const WordTable& words)
    : device_(call),
      executor_(device_),
      data_(*sentences.tokens_),
      size_(sentences.Size()),
      has_vectors_(words.has_vectors) {
  CheckMayWait(device_);
  const Shape shape = std::visit([](const auto& view) { return view.shape; }, words.view);
  if (shape.rows != data_.num_words || (!has_vectors_ && shape.cols != shape.rows)) {
    Fail("{}: the {} are {}x{}, but there are {} words", call,
         has_vectors_ ? "vectors" : "similarities", shape.rows, shape.cols, data_.num_words);
  }
  if (data_.tokens.empty()) return;
  starts_ = executor_.Upload(data_.starts);
  empty_ = executor_.Upload(data_.empty);
  if constexpr (std::is_same_v<Real, double>) {
    tokens_ = executor_.Upload(data_.tokens);
  } else {
    std::vector<kernels::Token<Real>> tokens;
    tokens.reserve(data_.tokens.size());
    for (const auto& [weight, word] : data_.tokens) tokens.push_back({Real(weight), word});
    tokens_ = executor_.Upload(tokens);
  }
  std::visit([&](const auto& view) { TakeTable(view, words.on_gpu); }, words.view);
}

template <class Real>
template <class Word>
void SentenceBands<Real>::TakeTable(View<Word> table, bool on_gpu) {
  if (const auto kept = static_cast<int32>(data_.kept_words.size()); kept > 0) {
    table = on_gpu ? CutDown<Device>(table, CuArray<int32>(data_.kept_words), kept, has_vectors_,
                                     &table_memory_)
                   : CutDown<Host>(table, data_.kept_words, kept, has_vectors_, &table_memory_);
  }
  if (executor_.OnGpu() && !on_gpu) {
    std::vector<BulkCopier::Piece> rows(table.shape.rows);
    for (size_t r = 0; r < rows.size(); ++r)
      rows[r] = {table.Row(r), sizeof(Word) * table.shape.cols};
    Buffer there(ArrayBytes(table.shape.Size(), sizeof(Word)), device_);
    BulkCopier copier;
    copier.Upload(rows, there.As<void>());
    gpu::Wait();
    table = {there.As<Word>(), table.shape, table.shape.cols};
    table_memory_ = std::move(there);
  }
  std::conditional_t<(sizeof(Word) > sizeof(Real)), View<Real>, View<Word>> narrow;
  if constexpr (sizeof(Word) > sizeof(Real)) {
    const Buffer wide = std::move(table_memory_);
    narrow = NewMatrix<Real>(device_, table.shape, &table_memory_);
    MatrixRef<Real, Device>(narrow).CopyFromMat(MatrixRef<Word, Device>(table));
  } else {
    narrow = table;
  }
  table_ = narrow;
  if (!has_vectors_) return;
  const Buffer vectors = std::move(table_memory_);
  const View<Real> means = NewMatrix<Real>(device_, {size_, table.shape.cols}, &table_memory_);
  Sum(0, size_, narrow, {.direct = means});
  table_ = means;
}

template <class Real>
template <class Word>
void SentenceBands<Real>::Sum(int32 first, int32 count, const View<Word>& in,
                              kernels::SumRows<Word, Real> op) const {
  op.starts = starts_.Data() + first;
  op.tokens = tokens_.Data();
  op.sentences = count;
  op.in = in;
  executor_.Dispatch(kernels::SumRowsEngine{}, op);
}

template <class Real>
int32 SentenceBands<Real>::Height() const {
  // A product of vectors fills the whole square of a band, half of it in vain.
  constexpr int64 kLeast = 128, kMostOfVectors = 2048;
  const int64 words = std::visit([](const auto& view) { return view.shape.rows; }, table_);
  const int64 row_bytes = sizeof(Real) * (2 * int64{size_} + (has_vectors_ ? 0 : words));
  int64 bytes = int64{1} << 28;
  if (executor_.OnGpu() && row_bytes * size_ > bytes)
    bytes = std::min(16 * bytes, FreeBytes(device_) / 2);
  const int64 rows = std::max(bytes / row_bytes / kLeast, int64{1}) * kLeast;
  return static_cast<int32>(
      std::min<int64>(has_vectors_ ? std::min(rows, kMostOfVectors) : rows, size_));
}

template <class Real>
void SentenceBands<Real>::FromSimilarities(const SentenceBand<Real>& band) const {
  const int32 rows = band.upper.shape.rows, width = band.upper.shape.cols;
  std::visit(
      [&]<class Word>(const View<Word>& s) {
        if constexpr (sizeof(Word) <= sizeof(Real)) {
          Buffer memory;
          const View<Real> transposed = NewMatrix<Real>(device_, {s.shape.cols, rows}, &memory);
          Sum(band.first, rows, s, {.first_direct = rows, .transposed = transposed});
          Sum(band.first, width, transposed,
              {.direct = band.lower,
               .first_direct = rows,
               .transposed = band.upper,
               .symmetric = true});
        }
      },
      table_);
}

template <class Real>
void SentenceBands<Real>::FromVectors(const SentenceBand<Real>& band) const {
  const int32 rows = band.upper.shape.rows, width = band.upper.shape.cols;
  const auto& means = std::get<View<Real>>(table_);
  const auto from_first = [&](int32 count) {
    return View<Real>{means.Row(band.first), {count, means.shape.cols}, means.stride};
  };
  kernels::Gemm<Device, Real>(device_, {1, from_first(rows), false, from_first(width), true, 0,
                                        band.upper, /*full_precision=*/true});
  MatrixRef<Real, Device>(Columns(band.upper, 0, rows)).CopyUpperToLower();
  MatrixRef<Real, Device>(band.lower)
      .CopyFromMat(MatrixRef<Real, Device>(Columns(band.upper, rows, width - rows)), kTrans);
}

template <class Real>
void SentenceBands<Real>::Compute(const SentenceBand<Real>& band) const {
  CheckInterrupt();
  if (data_.tokens.empty()) {
    MatrixRef<Real, Device>(band.upper).SetZero();
    return MatrixRef<Real, Device>(band.lower).SetZero();
  }
  has_vectors_ ? FromVectors(band) : FromSimilarities(band);
  const int64 before = std::ranges::lower_bound(data_.empty, band.first) - data_.empty.begin();
  kernels::ForEach(device_,
                   kernels::ClearEmpty<Real>{empty_.Data() + before, starts_.Data() + band.first,
                                             band.first, band.upper, band.lower},
                   {static_cast<int32>(empty_.Size() - before), band.upper.shape.cols});
}

template <class Real>
SentenceBand<Real> SentenceBands<Real>::ComputeApart(int32 first, int32 rows) {
  const int32 width = size_ - first;
  const Shape upper{rows, width}, lower{width - rows, rows};
  if (apart_.Size() < upper.Size() + lower.Size()) {
    apart_ = executor_.Allocate<Real>(upper.Size() + lower.Size());
  }
  const SentenceBand<Real> band{
      first, {apart_.Data(), upper, width}, {apart_.Data() + upper.Size(), lower, rows}};
  Compute(band);
  return band;
}

template class SentenceBands<float>;
template class SentenceBands<double>;

}  // namespace doppio::detail
