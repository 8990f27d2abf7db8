#include "doppio/base/random.h"

#include <mutex>

namespace doppio {
namespace {

std::mutex mutex;
detail::RandomStream next_stream{0, 0};

}  // namespace

void SeedRandom(uint64 seed) {
  const std::lock_guard lock(mutex);
  next_stream = {seed, 0};
}

detail::RandomStream detail::NextRandomStream() {
  const std::lock_guard lock(mutex);
  return {next_stream.seed, next_stream.id++};
}

std::vector<int32> detail::RandomPermutation(int32 n, RandomStream stream) {
  std::vector<int32> order(n);
  for (int32 i = 0; i < n; ++i) {
    const uint64 other = stream.At(i).low % (static_cast<uint64>(i) + 1);
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

}  // namespace doppio
