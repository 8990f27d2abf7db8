#ifdef __CUDACC__  // clang-tidy cannot read CUB, and has scripts/cuda-as-cpp.h in its place.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

#include "doppio/runtime/memory.h"
#include "kernels/sort.h"
#include "runtime/cuda/stream.h"

namespace doppio::detail::kernels::cuda {
namespace {

/// Calls run(work, bytes) to ask how large a workspace CUB needs, and then again with that
/// workspace.
template <class Run>
void WithWorkspace(const char* action, Run run) {
  size_t bytes = 0;
  gpu::Check(run(nullptr, bytes), action);
  const Buffer work(bytes, Device{});
  gpu::Check(run(work.As<void>(), bytes), action);
  gpu::AfterQueuing(action);
}

}  // namespace

void SortByKey(const SortJob& job) {
  const Buffer sorted_keys(sizeof(uint64) * job.count, Device{});
  WithWorkspace("sorting", [&](void* work, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(work, bytes, job.keys, sorted_keys.As<uint64>(),
                                           job.indexes, job.order, job.count, 0, job.bits,
                                           gpu::Stream());
  });
}

void SortKeys(const KeysJob& job) {
  WithWorkspace("sorting", [&](void* work, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(work, bytes, job.keys, job.sorted, job.count,
                                          job.first_bit, job.end_bit, gpu::Stream());
  });
}

void RunningTotals(int64* values, int32 count) {
  WithWorkspace("adding up a list", [&](void* work, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(work, bytes, values, values, count, gpu::Stream());
  });
}

}  // namespace doppio::detail::kernels::cuda
