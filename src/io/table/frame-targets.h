/// A table entry that holds the training targets of an utterance's frames.
#pragma once

#include "doppio/io/table.h"

namespace doppio::detail {

/// An entry of a table that may hold alignments or posteriors. An alignment's classes get weight 1.
struct FrameTargets {
  /// In binary, an alignment of zeros and a posterior of empty frames are the same bytes. Such an
  /// entry is read as the first, and only the rest of the table can tell.
  enum Form { kAlignment, kPosterior, kEither };

  Form form = kAlignment;
  Posterior frames;
};

}  // namespace doppio::detail
