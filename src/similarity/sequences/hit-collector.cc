#include "similarity/sequences/hit-collector.h"

#include <atomic>
#include <bit>
#include <numeric>

#include "doppio/base/timer.h"
#include "doppio/runtime/threads.h"
#include "kernels/sort.h"
#include "matrix/lists.h"
#include "runtime/interrupt.h"
#include "runtime/memory/bulk-copier.h"
#include "runtime/memory/free-memory.h"

namespace doppio::detail {
namespace {

using kernels::HitList;

/// What both kinds of tile have. Find(rows) gives the number of hits, or nothing if they do not
/// fit; Append(out) then adds the rows.
class HitTile {
 public:
  int64 Capacity() const { return capacity_; }
  /// A hit has 64 bits.
  int64 MostRows() const { return (int64{1} << (64 - HitList::kValueBits - column_bits_)) - 1; }

 protected:
  /// One row always fits.
  HitTile(const Searcher& searcher, int64 capacity)
      : searcher_(searcher),
        capacity_(std::max<int64>(capacity, searcher.Columns().Count())),
        column_bits_(std::bit_width(uint32(searcher.Columns().ListSize()))) {}

  template <class Space>
  void Sort(Space space, uint64* hits, uint64* sorted, int32 count, int32 rows) const {
    const int end_bit = HitList::kValueBits + column_bits_ + std::bit_width(uint32(rows - 1));
    if (count > 0) kernels::SortKeys(space, {hits, sorted, count, HitList::kValueBits, end_bit});
  }

  template <class Space>
  void Unpack(Space space, uint64* sorted, int32 count, int32 rows, int64 before, int64* ends,
              int32* columns, uint16* values) const {
    const HitList list{sorted, nullptr, 0, column_bits_};
    kernels::ForEach(space, kernels::UnpackHits{list, columns, values}, {1, count});
    if (OnGpu(space)) {
      return kernels::ForEach(space, kernels::FindRowEnds{list, count, before, ends}, {1, rows});
    }
    std::fill_n(ends, rows, before);
    for (int32 i = 0; i < count; ++i)
      ends[sorted[i] >> (HitList::kValueBits + column_bits_)] = before + i + 1;
    std::inclusive_scan(ends, ends + rows, ends, Larger<int64>);
  }

  const Searcher& searcher_;
  int64 capacity_;
  int column_bits_;
};

/// Each thread searches for a chunk of the rows, and sorts its hits.
class CpuHitTile : public HitTile {
 public:
  static constexpr int64 kUsualHits = 1 << 24;

  CpuHitTile(const Searcher& searcher, int64 capacity)
      : HitTile(searcher, capacity), workers_(NumThreads()) {}

  std::optional<int64> Find(std::span<const kernels::Row> rows) {
    const int64 threads = std::ssize(workers_);
    // The more rows a chunk has, the more of them use a part of the index while it is in the cache.
    const int64 most_rows = std::max<int64>(kChunkHits / threads / hits_per_row_, 2048);
    const int64 step =
        std::clamp<int64>(std::ssize(rows) / (threads == 1 ? 1 : 4 * threads), 1, most_rows);
    const int64 most = std::max<int64>(capacity_ / threads, searcher_.Columns().Count());
    chunks_.resize(CeilDiv(std::ssize(rows), step));
    for (Worker& worker : workers_) worker.sorted.Resize(0);
    std::atomic<int64> total = 0;
    ShareOut(std::ssize(chunks_), [&](int32 w, int64 c) {
      if (total > capacity_) return;
      Worker& worker = workers_[w];
      const auto own = rows.subspan(c * step, std::min(step, std::ssize(rows) - c * step));
      const std::optional<int32> count = FindChunk(own, most, &worker.raw);
      total += count ? *count : capacity_ + 1;
      if (!count || total > capacity_) return;
      const int64 at = worker.sorted.Size();
      worker.sorted.Resize(at + *count);
      Sort(Host{}, worker.raw.Data(), worker.sorted.Data() + at, *count, own.size());
      chunks_[c] = {w, at, *count, c * step, static_cast<int32>(own.size())};
    });
    hits_per_row_ = total / std::ssize(rows) + 1;
    return total > capacity_ ? std::nullopt : std::optional<int64>(total);
  }

  void Append(SparseArrays* out) const {
    std::vector<int64> before = {out->Entries()};
    for (const Chunk& chunk : chunks_) before.push_back(before.back() + chunk.hits);
    const size_t first = out->starts.size();
    out->starts.resize(first + chunks_.back().first_row + chunks_.back().rows);
    out->ResizeEntries(before.back());
    ParallelFor(std::ssize(chunks_), [&](int64 c) {
      const Chunk& chunk = chunks_[c];
      Unpack(Host{}, workers_[chunk.worker].sorted.Data() + chunk.at, chunk.hits, chunk.rows,
             before[c], &out->starts[first + chunk.first_row], out->columns.Data() + before[c],
             out->values.Data() + before[c]);
    });
  }

 private:
  struct Worker {
    GrowingArray<uint64> raw;
    GrowingArray<uint64> sorted;
  };
  struct Chunk {
    int32 worker;
    int64 at;
    int32 hits;
    int64 first_row;
    int32 rows;
  };

  std::optional<int32> FindChunk(std::span<const kernels::Row> rows, int64 most,
                                 GrowingArray<uint64>* raw) const {
    // The pages that no hit reaches cost nothing.
    raw->Resize(std::min(most, std::ssize(rows) * searcher_.Columns().Count()));
    uint64 count = 0;
    searcher_.Find(rows.data(), rows.size(),
                   {raw->Data(), &count, uint64(raw->Size()), column_bits_});
    return count > uint64(raw->Size()) ? std::nullopt : std::optional<int32>(count);
  }

  static constexpr int64 kChunkHits = 1 << 21;

  int64 hits_per_row_ = kChunkHits;  ///< in the last tile
  std::vector<Worker> workers_;
  std::vector<Chunk> chunks_;
};

class GpuHitTile : public HitTile {
 public:
  static constexpr int64 kUsualHits = 1 << 25;

  GpuHitTile(const Searcher& searcher, int64 capacity)
      : HitTile(searcher, capacity), hits_(executor_.Allocate<uint64>(capacity_)) {}

  std::optional<int64> Find(std::span<const kernels::Row> rows) {
    rows_ = static_cast<int32>(rows.size());
    const Staged<kernels::Row> there(Device{}, rows.data(), rows_);
    const Array<uint64> counter = executor_.Upload(std::vector<uint64>{0});
    searcher_.Find(there.Data(), rows_,
                   {hits_.Data(), counter.Data(), uint64(capacity_), column_bits_});
    Download(counter, &count_);
    return count_ > uint64(capacity_) ? std::nullopt : std::optional<int64>(count_);
  }

  void Append(SparseArrays* out) {
    const auto count = static_cast<int32>(count_);
    const auto sorted = executor_.Allocate<uint64>(count);
    Sort(Device{}, hits_.Data(), sorted.Data(), count, rows_);
    const auto ends = executor_.Allocate<int64>(rows_);
    const auto columns = executor_.Allocate<int32>(count);
    const auto values = executor_.Allocate<uint16>(count);
    const int64 before = out->Entries();
    Unpack(Device{}, sorted.Data(), count, rows_, before, ends.Data(), columns.Data(),
           values.Data());
    out->starts.resize(out->starts.size() + rows_);
    out->ResizeEntries(before + count);
    Download(ends, &out->starts[out->starts.size() - rows_]);
    Download(columns, out->columns.Data() + before);
    Download(values, out->values.Data() + before);
  }

 private:
  template <class T>
  void Download(const Array<T>& from, T* to) {
    constexpr size_t kWorthPinning = size_t{16} << 20;
    const size_t bytes = sizeof(T) * from.Size();
    if (bytes < kWorthPinning) {
      return CopyBytes(RouteBetween(Device{}, Host{}), to, from.Data(), bytes);
    }
    if (!copier_) copier_.emplace();
    copier_->Download(from.Data(), {{to, bytes}});
  }

  Executor executor_{Device{"SequenceDistances"}};
  Array<uint64> hits_;
  std::optional<BulkCopier> copier_;
  int32 rows_ = 0;
  uint64 count_ = 0;
};

template <class Tile>
void CollectInTiles(const Searcher& searcher, std::span<const kernels::Row> rows,
                    std::optional<int64> tile_hits, const Allowance& allowance, SparseArrays* out) {
  constexpr int64 kBytesEachHit = 128;  // About four times what a hit needs until it is stored.
  constexpr int64 kBoldness = 64;       // How many times the rows that surely fit are tried first.
  constexpr double kLongSeconds = 0.5;  // Tiles stop growing here: kernels cannot be interrupted.
  const int64 columns = searcher.Columns().Count(), all = std::ssize(rows);
  int64 capacity = std::min(all * columns, tile_hits.value_or(Tile::kUsualHits));
  if (capacity > 1 << 16) capacity = std::min(capacity, FreeBytes(Device{}) / kBytesEachHit);
  Tile tile(searcher, capacity);
  int64 step = kBoldness * tile.Capacity() / columns;
  for (int64 done = 0; done < all;) {
    step = std::clamp<int64>(step, 1, std::min({all - done, tile.MostRows(), tile.Capacity()}));
    CheckInterrupt();
    const Timer timer;
    const std::optional<int64> hits = tile.Find(rows.subspan(done, step));
    const auto growth =
        static_cast<int64>(std::clamp<double>(kLongSeconds / timer.Elapsed(), 1, kBoldness));
    if (!hits) {
      step /= 4;
      continue;
    }
    done += step;
    if (const double entries = out->Entries() + *hits; !allowance.Holds(entries)) {
      allowance.Refuse(entries * all / done);
    }
    tile.Append(out);
    step = std::min(step * growth, step * (tile.Capacity() * 2 / 3) / (*hits + 1));
  }
}

}  // namespace

void CollectHits(const Searcher& searcher, std::span<const kernels::Row> rows,
                 std::optional<int64> tile_hits, const Allowance& allowance, SparseArrays* out) {
  if (rows.empty() || searcher.Columns().Count() == 0) {
    return out->starts.resize(out->starts.size() + rows.size(), out->Entries());
  }
  const auto collect = OnGpu(Device{}) ? CollectInTiles<GpuHitTile> : CollectInTiles<CpuHitTile>;
  collect(searcher, rows, tile_hits, allowance, out);
}

}  // namespace doppio::detail
