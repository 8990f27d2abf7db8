/// The sieve rules out many columns at once. A metric has
///     cutoff, Reach()        the largest distance and difference of lengths that a hit may have
///     Budget(x, q)           how many misses a hit of length q may have; negative if there is none
///     Sift(x, q, &tally)     counts the misses: positions where a column is surely far from x
///     Distance(x, y)         exact if it is at most the cutoff, for the columns that are left
#pragma once

#include "kernels/jobs.h"
#include "kernels/similarity/sequences/columns.h"

namespace doppio::detail::kernels {

/// A counter for each of the columns of Bits, with digit d of all of them in one word. They start
/// so high that one miss beyond the budget makes them overflow.
template <class Bits, int kDigits>
class Tally {
 public:
  DOPPIO_HD Tally(const uint8* lines, int32 symbols, int32 budget)
      : lines_(lines), symbols_(symbols), out_(Bits::Fill(false)) {
    DOPPIO_UNROLL
    for (int d = 0; d < kDigits; ++d) digits_[d] = Bits::Fill((~budget >> d & 1) != 0);
  }

  /// The columns that are far from the letter at that position.
  DOPPIO_HD Bits Far(int32 position, uint32 letter) const {
    return Bits::Load(lines_ + (static_cast<uint32>(position) * symbols_ + letter) * kLineBytes);
  }

  /// Adds misses(i) for i from begin up to end.
  template <class Misses>
  DOPPIO_HD void Count(int32 begin, int32 end, Misses misses) {
    constexpr int32 kWorthLeaving = 16;
    int32 i = begin;
    for (; i + 4 <= end; i += 4) {
      const Bits twos = AddTwo<0>(misses(i), misses(i + 1));
      Carry<2>(AddTwo<1>(twos, AddTwo<0>(misses(i + 2), misses(i + 3))));
      if (end - i > kWorthLeaving && out_.All()) return;
    }
    for (; i < end; ++i) Carry<0>(misses(i));
  }

  /// The columns that are beyond the budget.
  DOPPIO_HD const Bits& Out() const { return out_; }

 private:
  /// A full adder, which returns its carry.
  template <int kDigit>
  DOPPIO_HD Bits AddTwo(const Bits& a, const Bits& b) {
    const Bits c = digits_[kDigit];
    digits_[kDigit] = a ^ b ^ c;
    return (a & b) | (c & (a | b));
  }

  template <int kFrom>
  DOPPIO_HD void Carry(Bits carry) {
    DOPPIO_UNROLL
    for (int d = kFrom; d < kDigits; ++d) {
      const Bits next = digits_[d] & carry;
      digits_[d] = digits_[d] ^ carry;
      carry = next;
    }
    out_ = out_ | carry;
  }

  const uint8* lines_;
  uint32 symbols_;
  Bits digits_[kDigits];
  Bits out_;
};

template <class Bits, int kDigits, class Metric>
DOPPIO_HD Bits SiftWith(const Metric& metric, const Query& x, int32 length, int32 budget,
                        const uint8* lines, int32 symbols) {
  Tally<Bits, kDigits> tally(lines, symbols, budget);
  metric.Sift(x, length, &tally);
  return tally.Out();
}

/// Which of the columns of that length, from `column` on, cannot be hits. The bits of other lengths
/// mean nothing.
template <class Bits, class Metric>
DOPPIO_HD Bits RuleOut(const Metric& metric, const Query& x, int32 length, int32 budget,
                       const Columns& columns, uint32 column) {
  const uint8* lines =
      columns.sieve + columns.block_starts[column / kBlockColumns] + column % kBlockColumns / 8;
  if (budget < 4) return SiftWith<Bits, 2>(metric, x, length, budget, lines, columns.symbols);
  if (budget >= x.length) return Bits::Fill(false);
  if (budget < 32) return SiftWith<Bits, 5>(metric, x, length, budget, lines, columns.symbols);
  return SiftWith<Bits, 16>(metric, x, length, budget, lines, columns.symbols);
}

/// Of the 64 columns from `column` on, those that are in the bucket and not out.
DOPPIO_HD uint64 Survivors(uint64 out, int64 column, const Bucket& bucket) {
  const int64 before = bucket.first - column, within = bucket.end - column;
  if (before >= 64 || within <= 0) return 0;
  if (before > 0) out |= ~(~uint64{0} << before);
  if (within < 64) out |= ~uint64{0} << within;
  return ~out;
}

/// An op for a JobList, which fills the sieve.
struct DrawSieve {
  /// A part is a block.
  struct Job {
    int32 blocks;
  };
  static constexpr int32 kScratch = 0;

  Columns columns;
  const uint8* far;  ///< symbols by symbols; 0 or 1

  static int64 Parts(const Job& job) { return job.blocks; }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& /*job*/, int32 part) const {
    constexpr int32 kWords = kBlockColumns / 32;
    const int64 start = columns.block_starts[part];
    const auto height = static_cast<int32>((columns.block_starts[part + 1] - start) /
                                           (columns.symbols * kLineBytes));
    auto* lines = reinterpret_cast<uint32*>(columns.sieve + start);
    block.For(height, kWords, [=, *this](int32 position, int32 word) {
      uint8 letters[32];
      const uint32 absent = Read(position, int64{part} * kBlockColumns + word * 32, letters);
      for (int32 a = 0; a < columns.symbols; ++a) {
        uint32 bits = absent;
        for (int32 c = 0; c < 32 && absent != ~0U; ++c) {
          bits |= uint32{far[a * columns.symbols + letters[c]]} << c;
        }
        lines[(position * columns.symbols + a) * kWords + word] = bits;
      }
    });
  }

 private:
  /// The letters of 32 columns at one position. Returns the columns that have none.
  DOPPIO_HD uint32 Read(int32 position, int64 first, uint8* letters) const {
    uint32 absent = 0;
    int32 b =
        FirstWhere(columns.num_buckets, [&](int32 i) { return columns.buckets[i].end > first; });
    for (int32 c = 0; c < 32; ++c) {
      while (b < columns.num_buckets && columns.buckets[b].end <= first + c) ++b;
      const bool has = b < columns.num_buckets && columns.buckets[b].length > position;
      letters[c] = has ? columns.At(columns.buckets[b], first + c).letters[position] : 0;
      absent |= uint32{!has} << c;
    }
    return absent;
  }
};

}  // namespace doppio::detail::kernels
