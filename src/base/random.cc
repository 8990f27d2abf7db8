#include "doppio/base/random.h"

#include <cstdlib>
#include <mutex>
#include <optional>
#include <utility>

namespace doppio {
namespace {

std::mutex mutex;
std::optional<detail::RandomStream> next_stream;

}  // namespace

void SeedRandom(uint64 seed) {
  const std::lock_guard lock(mutex);
  next_stream = {seed, 0};
}

detail::RandomStream detail::NextRandomStream(uint64 count) {
  const std::lock_guard lock(mutex);
  if (next_stream)
    return {next_stream->seed, std::exchange(next_stream->id, next_stream->id + count)};
  return {static_cast<uint64>(std::rand()), static_cast<uint64>(std::rand())};
}

void detail::SeedFromRand() {
  const std::lock_guard lock(mutex);
  next_stream.reset();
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
