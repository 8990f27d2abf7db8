#include "metrics/visqol/patches.h"

#include <cmath>

namespace doppio::detail {
namespace {

constexpr int32 kFirstAudioPatch = kAudioPatchFrames / 2 - 1;
constexpr int32 kFirstSpeechPatch = kSpeechPatchFrames / 2 - 1;

}  // namespace

std::vector<int32> AudioPatches(int32 frames) {
  std::vector<int32> starts{kFirstAudioPatch};
  while (starts.back() + 2 * kAudioPatchFrames + 1 < frames) {
    starts.push_back(starts.back() + kAudioPatchFrames);
  }
  return starts;
}

int32 NumSpeechChunks(int32 frames) {
  return (frames - kFirstSpeechPatch) / kSpeechPatchFrames * kSpeechPatchFrames;
}

std::vector<int32> SpeechPatches(std::span<const double> energies, int32 chunk_length) {
  constexpr double kLoud = 5000;
  constexpr int32 kHangover = 2;
  std::vector<int32> starts;
  int32 last_loud = -1;  // So the first two chunks are active.
  for (int32 j = 0; j < std::ssize(energies); ++j) {
    if (std::sqrt(energies[j] / chunk_length) >= kLoud) last_loud = j;
    const int32 start = kFirstSpeechPatch + j / kSpeechPatchFrames * kSpeechPatchFrames;
    if (j - last_loud <= kHangover && (starts.empty() || starts.back() != start)) {
      starts.push_back(start);
    }
  }
  return starts;
}

// Upstream's tables span all offsets and start at 0. Its results depend on reading entries that it
// never wrote, so here too a total or a link outside a patch's candidates is 0.
std::vector<Match> MatchPatches(std::span<const Candidates> patches) {
  std::vector<std::vector<int32>> links(patches.size());
  std::vector<double> totals(patches[0].similarities, patches[0].similarities + patches[0].count);
  links[0].assign(patches[0].count, -1);
  std::vector<double> next_totals;
  for (size_t p = 1; p < patches.size(); ++p) {
    const Candidates &before = patches[p - 1], &patch = patches[p];
    const auto total_before = [&](int32 o) { return before.Has(o) ? totals[o - before.first] : 0; };
    next_totals.resize(patch.count);
    links[p].resize(patch.count);
    double best = -HUGE_VAL;
    int32 best_offset = -1;
    for (int32 i = 0, seen = before.first; i < patch.count; ++i) {
      const int32 offset = patch.first + i;
      for (; seen < offset; ++seen) {
        if (total_before(seen) < best) continue;
        best = total_before(seen);
        best_offset = seen;
      }
      const double matched = patch.similarities[i] + best;
      const bool skipped = total_before(offset) > matched;
      next_totals[i] = skipped ? total_before(offset) : matched;
      links[p][i] = skipped ? offset : best_offset;
    }
    totals.swap(next_totals);
  }

  std::vector<Match> matches(patches.size());
  int32 offset = patches.back().first + (std::ranges::max_element(totals) - totals.begin());
  for (size_t p = patches.size(); p-- > 0;) {
    const int32 link = patches[p].Has(offset) ? links[p][offset - patches[p].first] : 0;
    matches[p] = {offset, link != offset};
    offset = link;
  }
  return matches;
}

}  // namespace doppio::detail
