/// The counter-based random numbers behind the matrices' random fills.
#pragma once

#include <vector>

#include "doppio/base/types.h"

namespace doppio {

/// Restarts the numbers behind SetRandn and SetRandUniform, on the CPU and the GPU alike. Until it
/// is called, each fill takes its seed from rand(), so that srand() makes a run repeatable.
DOPPIO_API void SeedRandom(uint64 seed);

namespace detail {

struct DOPPIO_API RandomBits {
  uint64 low;
  uint64 high;
};

/// A table of random bits that can be read in any order, on any device: Philox4x32-10 (Salmon et
/// al., 2011), keyed by `seed`, with the counter (position, id).
struct DOPPIO_API RandomStream {
  uint64 seed;
  uint64 id;

  DOPPIO_HD RandomBits At(uint64 position) const {
    uint32 x[4] = {Low(position), High(position), Low(id), High(id)};
    uint32 key[2] = {Low(seed), High(seed)};
    DOPPIO_UNROLL
    for (int round = 0; round < 10; ++round) {
      const uint64 first = uint64{0xD2511F53} * x[0];
      const uint64 second = uint64{0xCD9E8D57} * x[2];
      x[0] = High(second) ^ x[1] ^ key[0];
      x[1] = Low(second);
      x[2] = High(first) ^ x[3] ^ key[1];
      x[3] = Low(first);
      key[0] += 0x9E3779B9;
      key[1] += 0xBB67AE85;
    }
    return {x[0] | uint64{x[1]} << 32, x[2] | uint64{x[3]} << 32};
  }

 private:
  static DOPPIO_HD uint32 Low(uint64 x) { return static_cast<uint32>(x); }
  static DOPPIO_HD uint32 High(uint64 x) { return static_cast<uint32>(x >> 32); }
};

/// Where a fill gets its numbers. With no origin that is `stream`. A recorded fill instead adds
/// `stream.id` to the stream that is stored at `origin`, so rewriting the origin gives each replay
/// new numbers.
struct DOPPIO_API RandomSource {
  RandomStream stream;
  const RandomStream* origin = nullptr;

  DOPPIO_HD RandomStream Stream() const {
    return origin == nullptr ? stream : RandomStream{origin->seed, origin->id + stream.id};
  }
};

/// The first of `count` streams, with consecutive ids, that have not been handed out since the last
/// SeedRandom.
DOPPIO_API RandomStream NextRandomStream(uint64 count = 1);

/// Undoes SeedRandom.
DOPPIO_API void SeedFromRand();

/// The numbers 0 to n - 1 in random order. Unlike std::shuffle, it is the same with every compiler.
DOPPIO_API std::vector<int32> RandomPermutation(int32 n, RandomStream stream);

}  // namespace detail
}  // namespace doppio
