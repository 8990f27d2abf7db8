/// A fuzz target for each of doppio's parsers. Its seeds, and the inputs that once broke it, are in
/// corpus/NAME: it must take those named good-*, and refuse those named bad-*.
#pragma once

#include <span>
#include <string_view>

namespace doppio::test {

struct FuzzTarget {
  const char* name;
  /// Reads the bytes, and uses what it got. A doppio::Error is a refusal; any other way out is a
  /// fault. Where a target has several readers, the first byte picks one.
  void (*run)(std::string_view bytes);
};

std::span<const FuzzTarget> FuzzTargets();

}  // namespace doppio::test
