/// The checksum of checkpoints and training data.
#pragma once

#include <zlib.h>

#include <ranges>
#include <span>

#include "doppio/base/types.h"

namespace doppio::detail {

/// The CRC-32 of all that was added. It finds accidents, not forgeries.
struct Checksum {
  uint32 value = 0;

  /// Takes an array of numbers or characters.
  template <std::ranges::contiguous_range Array>
  Checksum& Add(const Array& array) {
    const auto bytes = std::as_bytes(std::span(array));
    if (!bytes.empty()) {  // To zlib a null pointer means to start again.
      value = crc32_z(value, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
    return *this;
  }
};

}  // namespace doppio::detail
