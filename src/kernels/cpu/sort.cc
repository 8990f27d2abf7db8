#include "doppio/kernels/sort.h"

#include <algorithm>
#include <numeric>

namespace doppio::detail::kernels::cpu {

void SortByKey(const SortJob& job) {
  std::copy_n(job.places, job.count, job.order);
  std::stable_sort(job.order, job.order + job.count,
                   [&](int32 a, int32 b) { return job.keys[a] < job.keys[b]; });
}

void RunningTotals(int64* values, int32 count) { std::partial_sum(values, values + count, values); }

}  // namespace doppio::detail::kernels::cpu
