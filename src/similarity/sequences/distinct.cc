#include "similarity/sequences/distinct.h"

#include <atomic>
#include <bit>

#include "doppio/runtime/threads.h"

namespace doppio::detail {
namespace {

constexpr int64 kTaskStrings = 4096;

/// Calls visit(first, end) for stretches of the numbers below `count`, on all threads.
template <class Visit>
void ForStretches(int64 count, Visit visit) {
  ParallelFor(CeilDiv(count, kTaskStrings), [&](int64 task) {
    visit(task * kTaskStrings, Smaller((task + 1) * kTaskStrings, count));
  });
}

/// Writes for each string the number of its first occurrence, or -1 if it is missing.
void FindFirsts(const SequenceList& list, int32* firsts) {
  // A hash table that all threads fill. A slot keeps the least number of one string.
  const Array<int32> table(std::bit_ceil(2 * uint64(list.Size()) + 1), MemoryKind::kHost);
  const auto mask = static_cast<uint32>(table.Size() - 1);
  ForStretches(table.Size(),
               [&](int64 first, int64 end) { std::fill_n(table.Data() + first, end - first, -1); });
  const auto insert = [&](int32 i, uint32 slot) {
    const std::atomic_ref held(table.Data()[slot]);
    int32 other = held.load(std::memory_order_relaxed);
    if (other < 0 && held.compare_exchange_strong(other, i, std::memory_order_relaxed)) return true;
    if (list[other] != list[i]) return false;
    while (i < other && !held.compare_exchange_weak(other, i, std::memory_order_relaxed)) {
    }
    return true;
  };
  auto* slots = reinterpret_cast<uint32*>(firsts);
  ForStretches(list.Size(), [&](int32 first, int32 end) {
    for (int32 i = first; i < end; ++i) {
      slots[i] = std::hash<std::string_view>()(list[i]) & mask;
      __builtin_prefetch(table.Data() + slots[i]);
    }
    for (int32 i = first; i < end; ++i) {
      while (!list.IsMissing(i) && !insert(i, slots[i])) slots[i] = (slots[i] + 1) & mask;
    }
  });
  ForStretches(list.Size(), [&](int32 first, int32 end) {
    for (int32 i = first; i < end; ++i) firsts[i] = list.IsMissing(i) ? -1 : table.Data()[slots[i]];
  });
}

}  // namespace

SequenceAlphabet SequenceAlphabet::Of(const SequenceList& a, const SequenceList& b) {
  std::array<std::atomic<bool>, 128> occurs{};
  const auto note = [&](const SequenceList& list) {
    ForStretches(list.Size(), [&](int32 first, int32 end) {
      for (int32 i = first; i < end; ++i) {
        for (const char c : list[i]) {
          if (!occurs[c].load(std::memory_order_relaxed)) occurs[c] = true;
        }
      }
    });
  };
  note(a);
  if (&b != &a) note(b);
  SequenceAlphabet alphabet;
  uint8 count = 0;
  for (size_t c = 0; c < occurs.size(); ++c) alphabet.codes[c] = occurs[c] ? count++ : 0;
  alphabet.symbols = Larger<int32>(count, 1);
  return alphabet;
}

Distinct::Distinct(const SequenceList& list, const SequenceAlphabet& alphabet, int32 alignment)
    : row_indexes(list.Size(), MemoryKind::kHost) {
  int32* firsts = row_indexes.Data();
  FindFirsts(list, firsts);
  std::vector<int32> by_length;  // First how many there are, and then their bucket.
  for (int32 i = 0; i < list.Size(); ++i) {
    has_repeats |= firsts[i] >= 0 && firsts[i] < i;
    if (firsts[i] != i) continue;
    if (list[i].size() >= by_length.size()) by_length.resize(list[i].size() + 1);
    ++by_length[list[i].size()];
  }
  int32 count = 0;
  int64 bytes = 0;
  for (int32 length = 0; length < std::ssize(by_length); ++length) {
    const int32 size = std::exchange(by_length[length], buckets.size());
    if (size == 0) continue;
    const auto stride = static_cast<int32>(RoundUp(length, alignment));
    buckets.push_back({bytes, length, stride, count, count});
    count += size;
    bytes += int64{size} * stride;
  }
  rows = {count, MemoryKind::kHost};
  numbers = {count, MemoryKind::kHost};
  letters = {bytes + kernels::kSpareLetters, MemoryKind::kHost};
  std::fill_n(letters.Data() + bytes, kernels::kSpareLetters, 0);
  for (int32 i = 0, row_index = 0; i < list.Size(); ++i) {
    if (firsts[i] == i) {
      kernels::Bucket& bucket = buckets[by_length[list[i].size()]];
      rows.Data()[row_index] = {bucket.start + int64{bucket.end - bucket.first} * bucket.stride,
                                bucket.length, i};
      numbers.Data()[bucket.end++] = i;
      row_indexes.Data()[i] = row_index++;
    } else if (firsts[i] >= 0) {
      row_indexes.Data()[i] = row_indexes.Data()[firsts[i]];
    }
  }
  ForStretches(count, [&](int32 first, int32 end) {
    for (const kernels::Row& row : Rows().subspan(first, end - first)) {
      uint8* out = letters.Data() + row.start;
      for (const char c : list[row.number]) *out++ = alphabet.codes[c];
      std::fill_n(out, RoundUp(row.length, alignment) - row.length, 0);
    }
  });
}

kernels::Columns Distinct::AsColumns() const {
  return {letters.Data(), numbers.Data(), Count(), buckets.data(),
          static_cast<int32>(buckets.size())};
}

}  // namespace doppio::detail
