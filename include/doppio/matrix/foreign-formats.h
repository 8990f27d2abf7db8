/// The feature files of HTK and of Sphinx.
#pragma once

#include <iosfwd>

#include "doppio/matrix/matrix.h"

namespace doppio {

/// An HTK file is these 12 bytes, and then the rows as floats, all big-endian.
struct DOPPIO_API HtkHeader {
  int32 mNSamples;      ///< rows
  int32 mSamplePeriod;  ///< in units of 100 ns
  int16 mSampleSize;    ///< the bytes of a row: 4 for each column
  uint16 mSampleKind;
};

/// Warns and returns false if the file is cut short or damaged. Throws for the kinds that are not
/// plain floats. A checksum is passed over, and its flag is cleared. `header` may be null.
template <class Real>
DOPPIO_API bool ReadHtk(std::istream& in, Matrix<Real>* a, HtkHeader* header);

/// The writers return false if the stream fails. The header must have A's size.
template <class Real>
DOPPIO_API bool WriteHtk(std::ostream& out, const MatrixBase<Real>& a, HtkHeader header);
/// The number of elements, and then the rows as floats, all little-endian.
template <class Real>
DOPPIO_API bool WriteSphinx(std::ostream& out, const MatrixBase<Real>& a);

namespace detail {

/// As ReadHtk, but any failure throws.
DOPPIO_API HtkHeader ReadHtkOrThrow(std::istream& in, Matrix<float>* a);

/// Sphinx's files as Kaldi's tables hold them, which is big-endian. They throw on failure.
DOPPIO_API Matrix<float> ReadSphinxEntry(std::istream& in, int32 cols);
DOPPIO_API void WriteSphinxEntry(std::ostream& out, const MatrixBase<float>& a);

}  // namespace detail
}  // namespace doppio
