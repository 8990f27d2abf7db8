/// Which patches of the reference count, and which block of the degraded signal each one matches.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

inline constexpr int32 kAudioPatchFrames = 30;
inline constexpr int32 kSpeechPatchFrames = 20;

/// The first frames of the patches of a reference.
std::vector<int32> AudioPatches(int32 frames);

/// Speech keeps those with a voice in them. That is judged on chunks one frame shift long, which
/// begin kFirstChunkSample into the signal. `energies` are their sums of squares at 16 bits.
inline constexpr int32 kFirstChunkSample = 9;
int32 NumSpeechChunks(int32 frames);
std::vector<int32> SpeechPatches(std::span<const double> energies, int32 chunk_length);

/// The offsets that one patch may match.
struct Candidates {
  int32 first;
  int32 count;
  const double* similarities = nullptr;

  Candidates(int32 start, int64 radius, int32 degraded_frames)
      : first(std::max<int64>(start - radius, 0)),
        count(std::max<int64>(std::min<int64>(start + radius + 1, degraded_frames) - first, 0)) {}

  bool Has(int32 offset) const { return offset >= first && offset < first + count; }
};

struct Match {
  int32 offset;
  bool found;
};

/// The rising offsets with the greatest sum of similarities, where a patch may go unmatched. The
/// last patch must have a candidate.
std::vector<Match> MatchPatches(std::span<const Candidates> patches);

}  // namespace doppio::detail
