#include "doppio/io/resample.h"

#include <soxr.h>

#include <array>
#include <mutex>

#include "base/check.h"
#include "io/audio/rate-limits.h"
#include "io/audio/resampler.h"

namespace doppio {

detail::Resampler::Resampler(int32 from_rate, int32 to_rate) : state_(nullptr, soxr_delete) {
  CheckResampling(from_rate, to_rate);
  if (from_rate == to_rate) return;
  const soxr_io_spec_t types = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
  const soxr_quality_spec_t quality = soxr_quality_spec(SOXR_VHQ, 0);
  soxr_error_t error = nullptr;
  static std::mutex mutex;  // soxr sets up global tables as it makes a resampler.
  const std::scoped_lock lock(mutex);
  state_.reset(soxr_create(from_rate, to_rate, 1, &error, &types, &quality, nullptr));
  DOPPIO_CHECK(error == nullptr, "{}", error);
}

void detail::Resampler::Convert(std::span<const double> block, std::vector<double>* out) {
  if (state_ == nullptr) {
    out->insert(out->end(), block.begin(), block.end());
    return;
  }
  // soxr keeps all that it is given until that is asked for. To it, null means the end.
  const double* in = block.empty() ? nullptr : block.data();
  std::array<double, 4096> ready;
  for (size_t given = block.size(), made = 1; made > 0; given = 0) {
    const soxr_error_t error =
        soxr_process(state_.get(), in, given, nullptr, ready.data(), ready.size(), &made);
    DOPPIO_CHECK(error == nullptr, "{}", error);
    out->insert(out->end(), ready.data(), ready.data() + made);
  }
}

std::vector<double> Resample(const std::vector<double>& samples, int32 from_rate, int32 to_rate) {
  constexpr size_t kBlock = size_t{1} << 16;
  detail::Resampler resampler(from_rate, to_rate);
  std::vector<double> out;
  out.reserve(detail::CeilDiv(std::ssize(samples) * to_rate, from_rate) + 1);
  for (size_t i = 0; i < samples.size(); i += kBlock) {
    resampler.Convert(std::span(samples).subspan(i, std::min(kBlock, samples.size() - i)), &out);
  }
  resampler.Convert({}, &out);
  return out;
}

}  // namespace doppio
