#include "doppio/matrix/foreign-formats.h"

#include <endian.h>

#include <bit>
#include <istream>
#include <ostream>

#include "doppio/base/io-funcs.h"
#include "doppio/base/log.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// A sound HTK file of a kind that we do not read.
class HtkKindError : public Error {
 public:
  using Error::Error;
};

std::vector<uint32> ReadBigEndian(std::istream& in, int64 count) {
  std::vector<uint32> words = ReadArray<uint32>(in, count);
  for (uint32& word : words) word = be32toh(word);
  return words;
}

Matrix<float> ReadRows(std::istream& in, int32 rows, int32 cols) {
  const std::vector<uint32> words = ReadBigEndian(in, int64{rows} * cols);
  if (words.empty()) return {};
  Matrix<float> a(rows, cols, kUndefined, kStrideEqualNumCols);
  for (size_t i = 0; i < words.size(); ++i) a.Data()[i] = std::bit_cast<float>(words[i]);
  return a;
}

/// Writes the words of a header, and then A as floats.
template <class Real>
bool WriteRows(std::ostream& out, std::endian order, std::vector<uint32> words,
               const MatrixBase<Real>& a) {
  for (int32 r = 0; r < a.NumRows(); ++r) {
    const Real* row = a.RowData(r);
    for (int32 c = 0; c < a.NumCols(); ++c) {
      words.push_back(std::bit_cast<uint32>(static_cast<float>(row[c])));
    }
  }
  for (uint32& word : words) word = order == std::endian::big ? htobe32(word) : htole32(word);
  WriteArray(out, words.data(), std::ssize(words));
  return !out.fail();
}

template <class Real>
bool WriteCounted(std::ostream& out, std::endian order, const MatrixBase<Real>& a) {
  const uint32 count = LengthOf("WriteSphinx", a.View().shape.Size());
  return WriteRows(out, order, {count}, a);
}

}  // namespace

HtkHeader detail::ReadHtkOrThrow(std::istream& in, Matrix<float>* a) {
  constexpr uint16 kBase = 077, kCompressed = 02000, kChecksum = 010000, kQuantised = 040000;
  constexpr uint16 kWaveform = 0, kIntegerReflections = 5, kDiscrete = 10;
  const std::vector<uint32> words = ReadBigEndian(in, 3);
  const auto kind = static_cast<uint16>(words[2]);
  const HtkHeader header{static_cast<int32>(words[0]), static_cast<int32>(words[1]),
                         static_cast<int16>(words[2] >> 16),
                         static_cast<uint16>(kind & ~kChecksum)};
  const uint16 base = kind & kBase;
  if ((kind & (kCompressed | kQuantised)) != 0 || base == kWaveform ||
      base == kIntegerReflections || base == kDiscrete || header.mSampleSize % 4 != 0) {
    Fail<HtkKindError>("the HTK kind 0{:o}, with {} bytes a frame, is not plain floats", kind,
                       header.mSampleSize);
  }
  if (header.mNSamples < 0 || header.mSampleSize < (header.mNSamples > 0 ? 4 : 0)) {
    Fail("the HTK header claims {} frames of {} bytes", header.mNSamples, header.mSampleSize);
  }
  *a = ReadRows(in, header.mNSamples, header.mSampleSize / 4);
  if ((kind & kChecksum) != 0) ReadArray<uint16>(in, 1);
  return header;
}

template <class Real>
bool ReadHtk(std::istream& in, Matrix<Real>* a, HtkHeader* header) {
  Matrix<float> stored;
  try {
    const HtkHeader found = ReadHtkOrThrow(in, &stored);
    if (header != nullptr) *header = found;
  } catch (const HtkKindError&) {
    throw;
  } catch (const OutOfMemoryError&) {
    throw;
  } catch (const Error& error) {
    Warn(fmt::format("ReadHtk: {}", error.what()));
    return false;
  }
  *a = Matrix<Real>(std::move(stored));
  return true;
}

template <class Real>
bool WriteHtk(std::ostream& out, const MatrixBase<Real>& a, HtkHeader header) {
  DOPPIO_CHECK(a.NumCols() <= INT16_MAX / 4, "HTK's frames cannot have {} values", a.NumCols());
  DOPPIO_CHECK(header.mNSamples == a.NumRows() &&
                   (a.NumRows() == 0 || header.mSampleSize == 4 * a.NumCols()),
               "the header has {} frames of {} bytes, but the matrix is {}x{}", header.mNSamples,
               header.mSampleSize, a.NumRows(), a.NumCols());
  const uint32 rows = header.mNSamples, period = header.mSamplePeriod, bytes = header.mSampleSize;
  return WriteRows(out, std::endian::big, {rows, period, bytes << 16 | header.mSampleKind}, a);
}

template <class Real>
bool WriteSphinx(std::ostream& out, const MatrixBase<Real>& a) {
  return WriteCounted(out, std::endian::little, a);
}

Matrix<float> detail::ReadSphinxEntry(std::istream& in, int32 cols) {
  const auto count = static_cast<int32>(ReadBigEndian(in, 1)[0]);
  if (count % cols != 0) Fail("{} values are not Sphinx's frames of {}", count, cols);
  return ReadRows(in, count / cols, cols);
}

void detail::WriteSphinxEntry(std::ostream& out, const MatrixBase<float>& a) {
  WriteCounted(out, std::endian::big, a);
  CheckWritten(out);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define DOPPIO_INSTANTIATE(Real)                                             \
  template bool ReadHtk(std::istream&, Matrix<Real>*, HtkHeader*);           \
  template bool WriteHtk(std::ostream&, const MatrixBase<Real>&, HtkHeader); \
  template bool WriteSphinx(std::ostream&, const MatrixBase<Real>&);
// NOLINTEND(bugprone-macro-parentheses)
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
