/// The small things of Kaldi's base/ and util/stl-utils.h that doppio itself has no use for.
#pragma once

#include <algorithm>
#include <functional>
#include <iosfwd>
#include <string>
#include <utility>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::compat {

/// The verbose level of a program that includes Kaldi's paths.
DOPPIO_API extern int32 g_kaldi_verbose_level;

/// Writes the marker of a binary file, if it is one, and raises the stream's precision to 7 digits.
DOPPIO_API void InitKaldiOutputStream(std::ostream& out, bool binary);
/// Consumes the marker, and says whether it was there. Returns false if it is damaged.
DOPPIO_API bool InitKaldiInputStream(std::istream& in, bool* binary);

/// As Peek, but it looks past one <.
DOPPIO_API int PeekToken(std::istream& in, bool binary);

/// Deletes each object, and leaves a null pointer in its place.
template <class T>
void DeletePointers(std::vector<T*>* pointers) {
  for (T*& pointer : *pointers) delete std::exchange(pointer, nullptr);
}

template <class T>
void SortAndUniq(std::vector<T>* values) {
  std::sort(values->begin(), values->end());
  values->erase(std::unique(values->begin(), values->end()), values->end());
}

using StringHasher = std::hash<std::string>;

}  // namespace doppio::compat
