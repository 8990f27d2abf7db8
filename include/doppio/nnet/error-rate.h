/// Counting a recogniser's errors, as Kaldi's compute-wer does.
#pragma once

#include <string_view>

#include "doppio/base/types.h"

namespace doppio {

/// The fewest edits that turn a reference into a hypothesis.
struct DOPPIO_API Edits {
  int64 length = 0;  ///< of the reference
  int64 insertions = 0;
  int64 deletions = 0;
  int64 substitutions = 0;

  int64 Errors() const { return insertions + deletions + substitutions; }
  /// Errors over the length, which may pass 1. Without a reference, each insertion counts as 1.
  double Rate() const;
  Edits& operator+=(const Edits& more);
};

/// Words lie between spaces, and match only if they are equal in Unicode's normal form NFC.
DOPPIO_API Edits WordEdits(std::string_view reference, std::string_view hypothesis);
/// Of Unicode characters, with one space between two words.
DOPPIO_API Edits CharacterEdits(std::string_view reference, std::string_view hypothesis);

}  // namespace doppio
