#include "metrics/visqol/pooling.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace doppio::detail {
namespace {

double Mean(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

/// As upstream, this sets a weighted sum against an unweighted mean, and rounding often gives a
/// patch one frame more than it has.
double PooledDeviation(const std::vector<PatchRecord>& patches, size_t band, double mean,
                       double period) {
  double frames = 0, squares = 0;
  for (const PatchRecord& patch : patches) {
    const double weight = std::ceil((patch.ref_end - patch.ref_start) / period);
    const double deviation = patch.nsim.band_deviations[band];
    const double own_mean = patch.nsim.band_means[band];
    frames += weight;
    squares += (weight - 1) * deviation * deviation + weight * own_mean * own_mean;
  }
  return std::sqrt(std::max((squares - frames * mean * mean) / (frames - 1), 0.0));
}

}  // namespace

void PoolPatches(std::vector<PatchRecord> patches, const GammatoneOptions& filters,
                 VisqolResult* result) {
  const double period = static_cast<double>(filters.WindowShift()) / filters.sample_rate;
  const size_t tenth = std::max<size_t>(static_cast<size_t>(patches.size() * 0.1), 1);
  result->center_freq_bands = filters.CenterFrequencies();
  std::vector<double> means(patches.size()), energies(patches.size());
  for (int32 b = 0; b < filters.num_bands; ++b) {
    for (size_t p = 0; p < patches.size(); ++p) {
      means[p] = patches[p].nsim.band_means[b];
      energies[p] = patches[p].nsim.band_energies[b];
    }
    result->fvnsim.push_back(Mean(means));
    result->fvdegenergy.push_back(Mean(energies));
    result->fstdnsim.push_back(PooledDeviation(patches, b, result->fvnsim[b], period));
    std::ranges::sort(means);
    result->fvnsim10.push_back(Mean(std::span(means).first(tenth)));
  }
  result->vnsim = Mean(result->fvnsim);
  for (PatchRecord& patch : patches) {
    result->patch_sims.push_back({patch.nsim.similarity, std::move(patch.nsim.band_means),
                                  patch.ref_start, patch.ref_end, patch.deg_start, patch.deg_end});
  }
}

}  // namespace doppio::detail
