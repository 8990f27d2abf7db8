/// Other toolkits' feature files, as Kaldi keeps them in tables. Both are big-endian, and always
/// binary.
#pragma once

#include "doppio/matrix/matrix.h"

namespace doppio::detail {

struct DOPPIO_INTERNAL HtkMatrix {
  /// The parts of `kind`.
  static constexpr uint16 kMfcc = 6, kFbank = 7, kWithEnergy = 0100, kWithC0 = 020000;

  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  Matrix<float> features;
  uint16 kind = 0;
};

/// A count of values, and 13 of them for each frame.
struct DOPPIO_INTERNAL SphinxMatrix {
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  Matrix<float> features;
};

}  // namespace doppio::detail
