#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "doppio/base/check.h"
#include "doppio/base/io-funcs.h"

namespace doppio::detail {

/// Opens in binary mode, or throws the path and the cause.
std::ifstream OpenInput(const std::filesystem::path& path);

/// Throws if it is longer than `max_bytes`.
std::string ReadWholeFile(const std::filesystem::path& path, size_t max_bytes);

/// Finds a file that another names: under the working directory, then under `folder`.
std::filesystem::path FindFile(const std::filesystem::path& path,
                               const std::filesystem::path& folder);

/// Reads a file that holds one Kaldi object, binary or text.
template <class Object>
Object ReadKaldiObject(const std::filesystem::path& path) {
  std::ifstream in = OpenInput(path);
  Object object;
  WithPlace(path.string(), [&] { object.Read(in, ReadBinaryMarker(in)); });
  return object;
}

/// The contents of such a file, in binary.
template <class Object>
std::string KaldiBytes(const Object& object, bool with_marker = true) {
  std::ostringstream out;
  if (with_marker) WriteBinaryMarker(out);
  object.Write(out, /*binary=*/true);
  return std::move(out).str();
}

}  // namespace doppio::detail
