/// The strings of a search, as its kernels see them. Letters are numbered from 0, below 128.
#pragma once

#include "kernels/bisect.h"

namespace doppio::detail::kernels {

/// Strings are padded with zeros to whole words, and compared a word at a time.
using Letters [[gnu::may_alias]] = uint64;
inline constexpr int32 kWordLetters = 8;
/// So many zeros follow the last string, so that reading may go past the end of any.
inline constexpr int32 kSpareLetters = 32;

struct Text {
  const uint8* letters;
  int32 length;

  DOPPIO_HD int32 Words() const { return (length + kWordLetters - 1) / kWordLetters; }
  DOPPIO_HD uint64 Word(int32 w) const { return reinterpret_cast<const Letters*>(letters)[w]; }
};

/// A string that is searched for.
struct Row {
  int64 start;  ///< among the rows' letters
  int32 length;
  int32 number;  ///< in the user's list
};

struct Query : Text {
  int64 start;
  int32 number;
};

struct Rows {
  const uint8* letters;
  const Row* rows;
  int32 count;

  DOPPIO_HD Query operator[](int32 r) const {
    const Row row = rows[r];
    return {{letters + row.start, row.length}, row.start, row.number};
  }
};

/// The columns of one length.
struct Bucket {
  int64 start;  ///< among the columns' letters
  int32 length;
  int32 stride;
  int32 first;
  int32 end;
  /// If it is searched by keys, and not sifted: see keys.h.
  int32 groups = 0;  ///< or segments
  int32 keys = 0;
  uint32 first_bin = 0;
  uint32 bins = 0;
  int64 scheme = 0;  ///< where its part of the scheme's tables is
};

/// The sieve has a block for so many columns. For each position and each letter, a block has a line
/// with a bit for each column, which is set if the column's letter there is far from that letter.
inline constexpr int32 kBlockColumns = 512;
inline constexpr int32 kLineBytes = kBlockColumns / 8;

/// The distinct strings that are searched in, by rising length.
struct Columns {
  const uint8* letters;
  const int32* numbers;  ///< in the user's list
  int32 count;
  const Bucket* buckets;
  int32 num_buckets;
  int32 symbols = 0;
  uint8* sieve = nullptr;
  const int64* block_starts = nullptr;

  DOPPIO_HD Text At(const Bucket& bucket, int32 column) const {
    return {letters + bucket.start + int64{column - bucket.first} * bucket.stride, bucket.length};
  }

  /// The first bucket of that length or more.
  DOPPIO_HD int32 BucketFrom(int32 length) const {
    return FirstWhere(num_buckets, [&](int32 b) { return buckets[b].length >= length; });
  }
};

/// Hits are appended in any order, each packed so that sorting puts them in that of a CSR matrix.
struct HitList {
  static constexpr int kValueBits = 16;

  uint64* hits;
  uint64* count;  ///< above the capacity if the list is incomplete
  uint64 capacity;
  int column_bits;

  DOPPIO_HD uint64 Pack(int32 row, int32 column, int32 distance) const {
    return (uint64(row) << column_bits | column) << kValueBits | (distance + 1);
  }
  DOPPIO_HD int32 ColumnOf(uint64 hit) const {
    return static_cast<int32>(hit >> kValueBits & ((uint64{1} << column_bits) - 1));
  }
};

}  // namespace doppio::detail::kernels
