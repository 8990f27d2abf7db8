#include "io/table/foreign-features.h"

#include <endian.h>

#include <bit>

#include "base/check.h"
#include "doppio/base/io-funcs.h"

namespace doppio::detail {
namespace {

constexpr int32 kSphinxDim = 13;

std::vector<uint32> ReadWords(std::istream& in, int64 count) {
  std::vector<uint32> words = ReadArray<uint32>(in, count);
  for (uint32& word : words) word = be32toh(word);
  return words;
}

Matrix<float> ReadRows(std::istream& in, int32 rows, int32 cols) {
  const std::vector<uint32> words = ReadWords(in, int64{rows} * cols);
  if (words.empty()) return {};
  Matrix<float> features(rows, cols, kUndefined, kStrideEqualNumCols);
  for (size_t i = 0; i < words.size(); ++i) features.Data()[i] = std::bit_cast<float>(words[i]);
  return features;
}

void WriteRows(std::ostream& out, std::vector<uint32> words, const Matrix<float>& features) {
  for (int32 r = 0; r < features.NumRows(); ++r) {
    const float* row = features.RowData(r);
    for (int32 c = 0; c < features.NumCols(); ++c) words.push_back(std::bit_cast<uint32>(row[c]));
  }
  for (uint32& word : words) word = htobe32(word);
  WriteArray(out, words.data(), std::ssize(words));
}

}  // namespace

void HtkMatrix::Read(std::istream& in, bool /*binary*/) {
  constexpr uint32 kBase = 077, kCompressed = 02000, kChecksum = 010000, kQuantised = 040000;
  const std::vector<uint32> header = ReadWords(in, 3);
  const uint32 row_bytes = header[2] >> 16;
  kind = static_cast<uint16>(header[2]);
  // The bases 0, 5 and 10 hold 16-bit integers.
  if ((kind & (kCompressed | kQuantised)) != 0 || (kind & kBase) % 5 == 0 || row_bytes % 4 != 0) {
    Fail("the HTK kind 0{:o}, with {} bytes a frame, is not plain floats", kind, row_bytes);
  }
  features = ReadRows(in, static_cast<int32>(header[0]), static_cast<int32>(row_bytes / 4));
  if ((kind & kChecksum) != 0) ReadArray<uint16>(in, 1);
}

void HtkMatrix::Write(std::ostream& out, bool /*binary*/) const {
  constexpr uint32 kPeriod = 100000;  // 10 ms, which Kaldi writes whatever the shift.
  const uint32 rows = features.NumRows(), cols = features.NumCols();
  if (cols > 8191) Fail("HTK's frames cannot have {} values", cols);
  WriteRows(out, {rows, kPeriod, 4 * cols << 16 | kind}, features);
}

void SphinxMatrix::Read(std::istream& in, bool /*binary*/) {
  const auto count = static_cast<int32>(ReadWords(in, 1)[0]);
  if (count % kSphinxDim != 0) Fail("{} values are not Sphinx's frames of 13", count);
  features = ReadRows(in, count / kSphinxDim, kSphinxDim);
}

void SphinxMatrix::Write(std::ostream& out, bool /*binary*/) const {
  WriteRows(out, {static_cast<uint32>(features.View().shape.Size())}, features);
}

}  // namespace doppio::detail
