// Kaldi's binary and text forms of matrices and vectors.

#include <istream>
#include <limits>
#include <ostream>

#include "doppio/base/io-funcs.h"
#include "doppio/base/text.h"
#include "doppio/matrix/bodies.h"

namespace doppio {
namespace {

/// Writes the elements of `a`, with `row_start` before each row in text.
template <class Space, class Real>
void WriteElements(std::ostream& out, bool binary, Space space, View<Real> a,
                   const char* row_start) {
  if (OnGpu(space)) {
    const Scratch<Real> copy(Host{}, a.shape, kStrideEqualNumCols);
    CopyView(Host{}, copy.View(), space, a);
    return WriteElements(out, binary, Host{}, copy.View(), row_start);
  }
  if (!binary) out << (a.shape.rows == 0 ? " [ " : " [");
  for (int32 r = 0; r < a.shape.rows; ++r) {
    if (binary) {
      out.write(reinterpret_cast<const char*>(a.Row(r)), sizeof(Real) * a.shape.cols);
      continue;
    }
    out << row_start;
    for (int32 c = 0; c < a.shape.cols; ++c) WriteBasicType(out, binary, a.Row(r)[c]);
  }
  if (!binary) out << "]\n";
  if (!out) Fail("Write: the stream failed");
}

/// Reads the token FM, DM, FV or DV, whose second letter is `kind`. True for double.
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

/// Reads from "[" to "]". A line feed or ";" ends a row, and rows without values do not count.
template <class Real>
std::vector<Real> ReadTextElements(std::istream& in, Shape* shape) {
  char bracket = 0;
  if (!(in >> bracket)) Fail("the data end too early");
  if (bracket != '[') Fail("expected [ but found {}", Quote({&bracket, 1}));
  std::string text;
  std::getline(in, text, ']');
  if (in.eof()) Fail("the data end before the closing ]");
  if (in.peek() == '\r') in.get();
  if (in.peek() == '\n') in.get();
  in.clear(in.rdstate() & ~(std::ios::eofbit | std::ios::failbit));

  std::vector<Real> elements;
  *shape = {};
  for (const std::string_view line : Split(text, "\n;")) {
    const std::vector<std::string_view> words = Split(line);
    if (words.empty()) continue;
    if (words.size() > std::numeric_limits<int32>::max()) Fail("a row is too long");
    if (shape->rows++ == 0) shape->cols = static_cast<int32>(words.size());
    if (std::ssize(words) != shape->cols) {
      Fail("row {} has {} values but row 1 has {}", shape->rows, words.size(), shape->cols);
    }
    for (const std::string_view word : words) {
      const auto number = ParseNumber<Real>(word);
      if (!number) Fail("row {}: {} is not a number", shape->rows, Quote(word));
      elements.push_back(*number);
    }
  }
  return elements;
}

}  // namespace

template <class Real>
std::vector<Real> detail::ReadMatrixElements(std::istream& in, bool binary, Shape* shape) {
  if (!binary) return ReadTextElements<Real>(in, shape);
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
  if (binary) {
    WriteToken(out, binary, std::is_same_v<Real, float> ? "FM" : "DM");
    WriteBasicType(out, binary, NumRows());
    WriteBasicType(out, binary, NumCols());
  }
  WriteElements(out, binary, Space{}, View(), "\n  ");
}

template <class Real, class Space>
void VectorOps<Real, Space>::Write(std::ostream& out, bool binary) const {
  if (binary) {
    WriteToken(out, binary, std::is_same_v<Real, float> ? "FV" : "DV");
    WriteBasicType(out, binary, Dim());
  }
  WriteElements(out, binary, Space{}, View(), " ");
}

DOPPIO_FOR_EACH_KIND(DOPPIO_INSTANTIATE_OPS)

template std::vector<float> detail::ReadMatrixElements(std::istream&, bool, Shape*);
template std::vector<double> detail::ReadMatrixElements(std::istream&, bool, Shape*);
template std::vector<float> detail::ReadVectorElements(std::istream&, bool);
template std::vector<double> detail::ReadVectorElements(std::istream&, bool);

}  // namespace doppio
