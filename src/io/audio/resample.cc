#include "doppio/io/resample.h"

#include <soxr.h>

#include <memory>
#include <mutex>

#include "base/check.h"
#include "io/audio/rate-limits.h"

namespace doppio {

std::vector<double> Resample(const std::vector<double>& samples, int32 from_rate, int32 to_rate) {
  detail::CheckResampling(from_rate, to_rate);
  if (from_rate == to_rate || samples.empty()) return samples;
  const soxr_io_spec_t types = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_VHQ, 0);
  soxr_error_t error = nullptr;
  static std::mutex mutex;  // soxr sets up global tables as it makes a resampler.
  std::unique_lock lock(mutex);
  const std::unique_ptr<soxr, decltype(&soxr_delete)> resampler(
      soxr_create(from_rate, to_rate, 1, &error, &types, &quality, nullptr), soxr_delete);
  lock.unlock();

  std::vector<double> out(detail::CeilDiv(std::ssize(samples) * to_rate, from_rate) + 1);
  size_t read = 0, written = 0;
  // In pieces, since soxr buffers all that it is given. No input means the end.
  for (bool more = true; more && error == nullptr;) {
    const size_t piece = detail::Smaller<size_t>(samples.size() - read, 1 << 16);
    size_t made = 0;
    error = soxr_process(resampler.get(), piece > 0 ? &samples[read] : nullptr, piece, nullptr,
                         out.data() + written, out.size() - written, &made);
    read += piece;
    written += made;
    more = piece > 0 || made > 0;
  }
  DOPPIO_CHECK(error == nullptr, "{}", error);
  out.resize(written);
  return out;
}

}  // namespace doppio
