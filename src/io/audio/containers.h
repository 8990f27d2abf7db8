/// What surrounds the samples in an audio file: tags, stated lengths, pages and boxes. Decoding
/// libraries pass over faults in these, and so would lose audio in silence.
#pragma once

#include "io/audio/audio-bytes.h"

namespace doppio::detail {

/// Passes over any ID3v2 tags.
void SkipLeadingTags(Input* input);
/// Leaves out ID3v1 and APE tags at the end.
void DropTrailingTags(AudioBytes* bytes);

/// How much of what follows the audio IsMetadata needs.
inline constexpr int64 kMetadataLookahead = 4096;
/// Whether what follows the audio is nothing, padding, a tag or a chunk, and so no further audio.
bool IsMetadata(std::string_view next);

/// Whether a length is one that a converter writes when it cannot know the true one.
bool IsPlaceholder(uint64 length);

/// Texts that say what is wrong with a file's length. Each follows the file's name in a message.
std::string DescribeCut(int64 found, int64 stated, std::string_view unit);
inline constexpr const char* kPastItsLength =
    "has audio or other data past the length that its header states";

/// Whether another file was joined to this one, in a format whose decoder would stop before it.
bool HoldsSecondFile(AudioBytes* bytes);

/// Returns what is missing at the end, or "". Throws if there is a hole. It may cut `bytes` back to
/// the end of the audio.
std::string CheckContainer(AudioBytes* bytes);

}  // namespace doppio::detail
