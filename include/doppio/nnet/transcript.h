/// Words with their times, and the formats in which other tools take them.
#pragma once

#include <string>
#include <vector>

#include "doppio/base/export.h"

namespace doppio {

struct DOPPIO_API TimedWord {
  std::string text;
  double start;  ///< in seconds from the start of the utterance
  double end;
};

struct DOPPIO_API Transcript {
  /// The words, with spaces between them.
  std::string Text() const;

  std::string key;  ///< it has no spaces
  double seconds = 0;
  std::vector<TimedWord> words;  ///< in order; none overlaps another
};

enum class TranscriptFormat {
  kText,      ///< a line "key words" for each, as in a data directory
  kCtm,       ///< a line "key 1 start duration word" for each word
  kJson,      ///< an array of objects with key, seconds, text, and words of word, start and end
  kSrt,       ///< subtitles
  kTextGrid,  ///< Praat's long text form, with the tier "words"
};

/// The contents of a file. The last two formats throw unless there is exactly one transcript.
DOPPIO_API std::string FormatTranscripts(const std::vector<Transcript>& transcripts,
                                         TranscriptFormat format);

}  // namespace doppio
