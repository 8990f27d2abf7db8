/// Jobs that measure signals.
#pragma once

#include "kernels/jobs.h"
#include "kernels/signal/excerpt.h"

namespace doppio::detail::kernels {

struct Moments {
  double even = 0;  ///< the sum of the samples at even indexes
  double odd = 0;
  double squares = 0;
  double greatest = -HUGE_VAL;
};

/// The Moments of each span of a signal.
struct MeasureSpans {
  struct Job {
    Excerpt signal;
    Moments* out;
  };
  static constexpr int32 kSpan = 16384;
  static constexpr int32 kLanes = 256;
  static constexpr int32 kDepth = 8;
  static constexpr int32 kScratch = 3 * kLanes;

  static int64 Parts(const Job& job) { return CeilDiv(job.signal.length, kSpan); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    double* sums = block.scratch;
    double* squares = sums + kLanes;
    double* greatest = squares + kLanes;
    block.For(kLanes, [=](int32 i) {
      sums[i] = squares[i] = 0;
      greatest[i] = -HUGE_VAL;
    });
    const Excerpt signal = job.signal;
    const int32 end = Smaller(signal.length, (part + 1) * kSpan);
    for (int32 first = part * kSpan; first < end; first += kDepth * kLanes) {
      block.For(kLanes, [=](int32 i) {
        double sum = sums[i], square = squares[i], most = greatest[i];
        DOPPIO_UNROLL
        for (int32 k = 0; k < kDepth; ++k) {
          const int64 n = int64{first} + k * kLanes + i;
          const double x = signal.At(n);
          sum += x;
          square = Fma(x, x, square);
          most = Larger(most, n < end ? x : most);
        }
        sums[i] = sum;
        squares[i] = square;
        greatest[i] = most;
      });
    }
    Fold(block, kLanes, 2, [=](int32 i, int32 j) {
      sums[i] += sums[j];
      squares[i] += squares[j];
      greatest[i] = Larger(greatest[i], greatest[j]);
    });
    block.For(1, [=](int32 /*i*/) {
      job.out[part] = {sums[0], sums[1], squares[0] + squares[1], Larger(greatest[0], greatest[1])};
    });
  }
};

/// The sum of squares of each chunk of a signal, once that is scaled to 16-bit integers.
struct MeasureChunks {
  struct Job {
    const double* samples;
    double full_scale;
    int32 chunks;
    int32 chunk_length;
    double* out;
  };
  static constexpr int32 kScratch = RowSums::kScratch;

  static int64 Parts(const Job& job) { return CeilDiv(job.chunks, RowSums::kRows); }

  template <class Block>
  DOPPIO_HD void operator()(const Block& block, const Job& job, int32 part) const {
    const int32 first = part * RowSums::kRows;
    RowSums::Run(
        block, Smaller(job.chunks - first, int32{RowSums::kRows}), job.chunk_length,
        [=](int32 r, int64 c) {
          const double x = job.samples[(first + r) * job.chunk_length + c] / job.full_scale * 32768;
          const double whole = trunc(Larger(Smaller(32767.0, x), -32768.0));  // NaN gives 32767.
          return whole * whole;
        },
        [=](int32 r, double sum) { job.out[first + r] = sum; });
  }
};

}  // namespace doppio::detail::kernels
