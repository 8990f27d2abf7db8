// Kaldi's binary and text forms of matrices and vectors.

#include "matrix/storage/serialize.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <istream>
#include <limits>
#include <ostream>

#include "base/text.h"
#include "doppio/base/io-funcs.h"
#include "doppio/matrix/compressed-matrix.h"
#include "doppio/matrix/packed-ops.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

/// In place of a number of digits.
constexpr int kBinary = -1;

int DigitsFor(const std::ostream& out, bool binary) { return binary ? kBinary : FileDigits(out); }

template <class Real>
void WriteValues(std::ostream& out, int digits, const Real* values, int64 count) {
  if (digits == kBinary) return WriteArray(out, values, count);
  for (int64 i = 0; i < count; ++i) WriteNumber(out, values[i], digits);
}

/// Writes the elements of `a`, with `row_start` before each row in text.
template <class Space, class Real>
void WriteElements(std::ostream& out, int digits, Space space, View<Real> a,
                   const char* row_start) {
  if (OnGpu(space)) {
    const Scratch<Real> copy(Host{}, a.shape, kStrideEqualNumCols);
    CopyView(Host{}, copy.View(), space, a);
    return WriteElements(out, digits, Host{}, copy.View(), row_start);
  }
  if (digits != kBinary) out << (a.shape.rows == 0 ? " [ " : " [");
  for (int32 r = 0; r < a.shape.rows; ++r) {
    if (digits != kBinary) out << row_start;
    WriteValues(out, digits, a.Row(r), a.shape.cols);
  }
  if (digits != kBinary) out << "]\n";
}

template <class Real, class Space>
void WriteTriangle(std::ostream& out, int digits, const PackedOps<Real, Space>& a) {
  if (OnGpu(Space{})) return WriteTriangle(out, digits, PackedOps<Real, Host>(a));
  if (digits != kBinary) out << (a.NumRows() == 0 ? "[ " : "[");
  for (int32 r = 0; r < a.NumRows(); ++r) {
    if (digits != kBinary) out << '\n';
    WriteValues(out, digits, a.Data() + TriangleSize(r), r + 1);
  }
  if (digits != kBinary) out << "]\n";
}

/// Reads the token FM, DV or their like, whose second letter is `kind`. True for double.
bool ReadPrecision(std::istream& in, char kind) {
  std::string token;
  ReadToken(in, /*binary=*/true, &token);
  if (token.size() != 2 || (token[0] != 'F' && token[0] != 'D') || token[1] != kind) {
    Fail("expected the token F{0} or D{0} but found {1}", kind, Quote(token));
  }
  return token[0] == 'D';
}

template <class Real>
std::vector<Real> ReadBinaryElements(std::istream& in, bool is_double, int64 count) {
  if (is_double == std::is_same_v<Real, double>) return ReadArray<Real>(in, count);
  const auto other =
      ReadArray<std::conditional_t<std::is_same_v<Real, float>, double, float>>(in, count);
  return {other.begin(), other.end()};
}

/// Reads from "[" to "]". A line end or ";" ends a row, and rows without values do not count.
/// With no `shape` to fill in, rows may have any lengths.
template <class Real>
std::vector<Real> ReadTextElements(std::istream& in, Shape* shape) {
  for (const char byte : kByteOrderMark) {
    if (in.peek() == static_cast<uint8>(byte)) in.get();
  }
  char bracket = 0;
  if (!(in >> bracket)) Fail("the data end too early");
  if (bracket != '[') {
    std::string word;
    in.unget() >> std::setw(100) >> word;
    Fail("expected [ but found {}", Quote(word.empty() ? std::string(1, bracket) : word));
  }
  std::string text;
  std::getline(in, text, ']');
  if (in.eof()) Fail("the data end before the closing ]");
  if (in.peek() == '\r') in.get();
  if (in.peek() == '\n') in.get();
  in.clear(in.rdstate() & ~(std::ios::eofbit | std::ios::failbit));

  std::vector<Real> elements;
  Shape found;
  for (const std::string_view line : Split(text, "\r\n;")) {
    const std::vector<std::string_view> words = Split(line);
    if (words.empty()) continue;
    if (words.size() > std::numeric_limits<int32>::max()) Fail("a row is too long");
    if (found.rows++ == 0) found.cols = static_cast<int32>(words.size());
    if (shape != nullptr && std::ssize(words) != found.cols) {
      Fail("row {} has {} values but row 1 has {}", found.rows, words.size(), found.cols);
    }
    for (const std::string_view word : words) {
      const auto number = ParseNumber<Real>(word);
      if (!number) {
        Fail("row {}: {} is not a number{}", found.rows, Quote(word),
             word.find(',') == word.npos
                 ? ""
                 : "; spaces separate the numbers, and they have no commas");
      }
      elements.push_back(*number);
    }
  }
  // Several lines such as "1;2" are a spreadsheet's rows, and not the one column that they spell.
  const auto has_several = [](std::string_view line) { return Split(line, "; \t").size() > 1; };
  if (found.cols == 1 && shape != nullptr &&
      std::ranges::count_if(Split(text, "\r\n"), has_several) > 1) {
    Fail("spaces must separate the numbers of a row, since semicolons end one");
  }
  if (shape != nullptr) *shape = found;
  return elements;
}

template <class Real>
std::vector<Real> ReadCompressedElements(std::istream& in, Shape* shape) {
  CompressedMatrix compressed;
  compressed.Read(in, /*binary=*/true);
  *shape = {compressed.NumRows(), compressed.NumCols()};
  std::vector<Real> elements(shape->Size());
  SubMatrix<Real> matrix(elements.data(), shape->rows, shape->cols, shape->cols);
  compressed.CopyToMat(&matrix);
  return elements;
}

template <class Real>
std::vector<Real> ReadTriangle(std::istream& in, bool binary, int32* rows) {
  if (binary) {
    const bool is_double = ReadPrecision(in, 'P');
    *rows = ReadValue<int32>(in, binary);
    CheckLength("Read", *rows);
    return ReadBinaryElements<Real>(in, is_double, TriangleSize(*rows));
  }
  std::vector<Real> elements = ReadTextElements<Real>(in, nullptr);
  *rows = static_cast<int32>(std::sqrt(2 * elements.size()));
  if (TriangleSize(*rows) != std::ssize(elements))
    Fail("{} values do not make a triangle", elements.size());
  return elements;
}

}  // namespace

template <class Real>
std::vector<Real> detail::ReadMatrixElements(std::istream& in, bool binary, Shape* shape) {
  if (!binary) return ReadTextElements<Real>(in, shape);
  if (Peek(in, binary) == 'C') return ReadCompressedElements<Real>(in, shape);
  const bool is_double = ReadPrecision(in, 'M');
  shape->rows = ReadValue<int32>(in, binary);
  shape->cols = ReadValue<int32>(in, binary);
  CheckShape("Read", *shape);
  return ReadBinaryElements<Real>(in, is_double, shape->Size());
}

template <class Real>
std::vector<Real> detail::ReadVectorElements(std::istream& in, bool binary) {
  if (binary) {
    const bool is_double = ReadPrecision(in, 'V');
    return ReadBinaryElements<Real>(in, is_double, ReadValue<int32>(in, binary));
  }
  Shape shape;
  std::vector<Real> elements = ReadTextElements<Real>(in, &shape);
  if (shape.rows > 1) Fail("expected a vector but found {} rows", shape.rows);
  return elements;
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Write(std::ostream& out, bool binary) const {
  CheckMayWait(Space{});
  if (binary) {
    WriteToken(out, binary, std::is_same_v<Real, float> ? "FM" : "DM");
    WriteBasicType(out, binary, NumRows());
    WriteBasicType(out, binary, NumCols());
  }
  WriteElements(out, DigitsFor(out, binary), Space{}, View(), "\n  ");
  CheckWritten(out);
}

template <class Real, class Space>
void VectorOps<Real, Space>::Write(std::ostream& out, bool binary) const {
  CheckMayWait(Space{});
  if (binary) {
    WriteToken(out, binary, std::is_same_v<Real, float> ? "FV" : "DV");
    WriteBasicType(out, binary, Dim());
  }
  WriteElements(out, DigitsFor(out, binary), Space{}, View(), " ");
  CheckWritten(out);
}

template <class Real, class Space>
void PackedOps<Real, Space>::Write(std::ostream& out, bool binary) const {
  CheckMayWait(Space{});
  if (binary) {
    WriteToken(out, binary, std::is_same_v<Real, float> ? "FP" : "DP");
    WriteBasicType(out, binary, rows_);
  }
  WriteTriangle(out, DigitsFor(out, binary), *this);
  CheckWritten(out);
}

template <class Real, class Space>
void detail::WriteText(std::ostream& out, const MatrixOps<Real, Space>& a) {
  CheckMayWait(Space("operator<<"));
  WriteElements(out, static_cast<int>(out.precision()), Space{}, a.View(), "\n  ");
}

template <class Real, class Space>
void detail::WriteText(std::ostream& out, const VectorOps<Real, Space>& v) {
  CheckMayWait(Space("operator<<"));
  WriteElements(out, static_cast<int>(out.precision()), Space{}, v.View(), " ");
}

template <class Real, class Space>
void detail::WriteText(std::ostream& out, const PackedOps<Real, Space>& a) {
  CheckMayWait(Space("operator<<"));
  WriteTriangle(out, static_cast<int>(out.precision()), a);
}

template <class Real, class Space>
void MatrixOps<Real, Space>::Read(std::istream& in, bool binary, bool add) {
  Dense<Real, Space> stored;
  stored.Read(in, binary);
  if (add && stored.NumRows() == 0) return;
  DOPPIO_CHECK_SAME_SHAPE(*this, stored);
  add ? AddMat(1, stored) : CopyFromMat(stored);
}

template <class Real, class Space>
void VectorOps<Real, Space>::Read(std::istream& in, bool binary, bool add) {
  DenseVector<Real, Space> stored;
  stored.Read(in, binary);
  if (add && stored.Dim() == 0) return;
  DOPPIO_CHECK_DIM(stored, Dim());
  add ? AddVec(1, stored) : CopyFromVec(stored);
}

template <class Real, class Space>
void PackedOps<Real, Space>::Read(std::istream& in, bool binary, bool add) {
  int32 rows = 0;
  const std::vector<Real> elements = ReadTriangle<Real>(in, binary, &rows);
  PackedOps stored(rows, kUndefined);
  CopyBytes(RouteBetween(Host{}, Space{}), stored.Data(), elements.data(), stored.SizeInBytes());
  if (!add || rows_ == 0) return Swap(&stored);
  if (rows > 0) AddPacked(1, stored);
}

void detail::WriteCount(std::ostream& out, bool binary, std::string_view token,
                        std::string_view label, int32 count) {
  out << (binary ? token : label) << (binary ? " " : "");
  WriteBasicType(out, binary, count);
}

int32 detail::ReadCount(std::istream& in, bool binary, std::string_view token,
                        std::string_view label) {
  std::optional<int32> count;
  std::string word;
  if (binary) {
    ExpectToken(in, binary, token);
    count = ReadValue<int32>(in, binary);
  } else {
    ReadToken(in, binary, &word);
    if (word.starts_with(label)) count = ParseNumber<int32>(word.substr(label.size()));
  }
  if (!count) Fail("expected {} and a number but found {}", label, Quote(word));
  CheckLength("Read", *count);
  return *count;
}

#define DOPPIO_INSTANTIATE(Real, Space)                                          \
  template void MatrixOps<Real, Space>::Write(std::ostream&, bool) const;        \
  template void VectorOps<Real, Space>::Write(std::ostream&, bool) const;        \
  template void PackedOps<Real, Space>::Write(std::ostream&, bool) const;        \
  template void MatrixOps<Real, Space>::Read(std::istream&, bool, bool);         \
  template void VectorOps<Real, Space>::Read(std::istream&, bool, bool);         \
  template void PackedOps<Real, Space>::Read(std::istream&, bool, bool);         \
  template void detail::WriteText(std::ostream&, const MatrixOps<Real, Space>&); \
  template void detail::WriteText(std::ostream&, const VectorOps<Real, Space>&); \
  template void detail::WriteText(std::ostream&, const PackedOps<Real, Space>&);
DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE)

template std::vector<float> detail::ReadMatrixElements(std::istream&, bool, Shape*);
template std::vector<double> detail::ReadMatrixElements(std::istream&, bool, Shape*);
template std::vector<float> detail::ReadVectorElements(std::istream&, bool);
template std::vector<double> detail::ReadVectorElements(std::istream&, bool);

}  // namespace doppio
