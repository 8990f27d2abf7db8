// Each rounding here is part of the format, so the file is compiled without fused multiply-add.

#include "doppio/matrix/compressed-matrix.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <istream>

#include "base/text.h"
#include "doppio/base/io-funcs.h"
#include "matrix/bodies.h"

namespace doppio {
namespace {

constexpr std::array<std::string_view, 3> kTokens = {"CM", "CM2", "CM3"};

/// The bytes that stand for a column's four knots.
constexpr std::array<int, 4> kKnotCodes = {0, 64, 192, 255};
using Knots = std::array<float, 4>;

int Encode(float x, float low, float span, int top) {
  const float unit = Smaller(Larger(0.0F, (x - low) / span), 1.0F);
  return static_cast<int>(static_cast<double>(unit * static_cast<float>(top)) + 0.499);
}

Knots KnotsOf(const uint16* quartiles, float low, float span) {
  Knots knots;
  for (int i = 0; i < 4; ++i)
    knots[i] = low + span * static_cast<float>(1.0 / 65535) * static_cast<float>(quartiles[i]);
  return knots;
}

uint8 EncodeBetween(float x, const Knots& knots) {
  const int piece = int{!(x < knots[1])} + int{!(x < knots[2])};
  const auto width = static_cast<float>(kKnotCodes[piece + 1] - kKnotCodes[piece]);
  const float gap = knots[piece + 1] - knots[piece];
  const float steps = gap == 0 ? 0 : Smaller(Larger(0.0F, (x - knots[piece]) / gap * width), width);
  return kKnotCodes[piece] + (static_cast<int>(2 * steps) + 1) / 2;
}

float DecodeBetween(int code, const Knots& knots) {
  const int piece = int{code > kKnotCodes[1]} + int{code > kKnotCodes[2]};
  static constexpr std::array<double, 3> kSteps = {1.0 / 64, 1.0 / 128, 1.0 / 63};
  const float rise =
      (knots[piece + 1] - knots[piece]) * static_cast<float>(code - kKnotCodes[piece]);
  return static_cast<float>(knots[piece] + rise * kSteps[piece]);
}

/// Spoils the column.
void FindQuartiles(std::vector<float>* column, float low, float span, uint16* quartiles) {
  const int64 n = std::ssize(*column);
  const auto picks =
      n >= 5 ? std::array<int64, 4>{0, n / 4, n / 4 * 3, n - 1} : std::array<int64, 4>{0, 1, 2, 3};
  const auto first = column->begin(), end = column->end();
  if (n < 5) {
    std::sort(first, end);
  } else {
    std::nth_element(first, first + picks[1], end);
    std::nth_element(first + picks[1] + 1, first + picks[2], end);
    *first = *std::min_element(first, first + picks[1]);
    end[-1] = *std::max_element(first + picks[2], end);
  }
  for (int i = 0; i < 4; ++i) {
    const int code = picks[i] < n ? Encode(first[picks[i]], low, span, 65535) : 0;
    quartiles[i] = std::clamp(code, i == 0 ? 0 : quartiles[i - 1] + 1, 65532 + i);
  }
}

}  // namespace

void CompressedMatrix::Allocate(Format format, Shape shape) {
  format_ = format;
  shape_ = shape;
  quartiles_.resize(format == kQuartiles ? 4 * size_t{1} * shape.cols : 0);
  codes_.resize(CodeBytes());
}

CompressedMatrix::CompressedMatrix(const CompressedMatrix& a, MatrixIndexT row, MatrixIndexT rows,
                                   MatrixIndexT col, MatrixIndexT cols, bool pad)
    : low_(a.low_), span_(a.span_) {
  if (a.NumRows() == 0 || rows == 0 || cols == 0) return;
  CheckLength(__func__, rows);
  if (!pad) CheckRange(__func__, "rows", row, rows, a.NumRows());
  CheckRange(__func__, "columns", col, cols, a.NumCols());
  Allocate(a.format_, {rows, cols});
  if (format_ == kQuartiles)
    std::copy_n(&a.quartiles_[4 * int64{col}], quartiles_.size(), quartiles_.begin());
  for (int64 r = 0; r < rows; ++r) {
    const int64 source = std::clamp<int64>(row + r, 0, a.NumRows() - 1);
    for (int64 c = 0; c < cols; ++c) {
      std::copy_n(&a.codes_[a.Offset(source, col + c)], format_ == kTwoBytes ? 2 : 1,
                  &codes_[Offset(r, c)]);
    }
  }
  // Below 8 rows the quartiles take more bytes than a second byte for each element.
  if (format_ == kQuartiles && rows < 8) CopyFromMat(Matrix<float>(*this), kTwoByteAuto);
}

template <class Real>
void CompressedMatrix::CopyFromMat(const MatrixBase<Real>& a, CompressionMethod method) {
  DOPPIO_CHECK(method >= kAutomaticMethod && method <= kOneByteZeroOne,
               "there is no compression method {}", static_cast<int>(method));
  if (a.NumRows() == 0) return Clear();
  if (method == kAutomaticMethod) method = a.NumRows() > 8 ? kSpeechFeature : kTwoByteAuto;
  float low = 0;
  float high = method == kOneByteZeroOne ? 1 : 255;
  if (method == kTwoByteSignedInteger) {
    low = -32768;
    high = 32767;
  } else if (method <= kOneByteAuto) {
    low = static_cast<float>(a.Min());
    high = static_cast<float>(a.Max());
    if (high == low) high = static_cast<float>(low + (1.0 + std::abs(low)));
    DOPPIO_CHECK(
        std::isfinite(a.LargestAbsElem()) && std::isfinite(high - low),
        "a matrix with a NaN or an infinity, or a range beyond float, cannot be compressed");
  }
  const Format plain = method < kOneByteAuto ? kTwoBytes : kOneByte;
  Allocate(method == kSpeechFeature ? kQuartiles : plain, a.View().shape);
  low_ = low;
  span_ = high - low;
  const auto at = [&](int64 r, int64 c) { return static_cast<float>(a.View().Row(r)[c]); };
  if (format_ == kQuartiles) {
    std::vector<float> column(shape_.rows);
    for (int64 c = 0; c < shape_.cols; ++c) {
      for (int64 r = 0; r < shape_.rows; ++r) column[r] = at(r, c);
      FindQuartiles(&column, low_, span_, &quartiles_[4 * c]);
      const Knots knots = KnotsOf(&quartiles_[4 * c], low_, span_);
      uint8* codes = &codes_[Offset(0, c)];
      for (int64 r = 0; r < std::ssize(column); ++r) codes[r] = EncodeBetween(at(r, c), knots);
    }
    return;
  }
  for (int64 r = 0; r < shape_.rows; ++r) {
    for (int64 c = 0; c < shape_.cols; ++c) {
      const int code = Encode(at(r, c), low_, span_, format_ == kTwoBytes ? 65535 : 255);
      codes_[Offset(r, c)] = code & 255;
      if (format_ == kTwoBytes) codes_[Offset(r, c) + 1] = code >> 8;
    }
  }
}

template <class Real>
void CompressedMatrix::CopyToMat(MatrixIndexT row, MatrixIndexT col, MatrixBase<Real>* a) const {
  CheckRange(__func__, "rows", row, a->NumRows(), NumRows());
  CheckRange(__func__, "columns", col, a->NumCols(), NumCols());
  const View<Real> out = a->View();
  if (format_ == kQuartiles) {
    for (int64 c = 0; c < out.shape.cols; ++c) {
      const Knots knots = KnotsOf(&quartiles_[4 * (col + c)], low_, span_);
      const uint8* codes = &codes_[Offset(row, col + c)];
      if (out.shape.rows < 256) {
        for (int64 r = 0; r < out.shape.rows; ++r) out.Row(r)[c] = DecodeBetween(codes[r], knots);
        continue;
      }
      std::array<float, 256> values{};
      for (int code = 0; code < 256; ++code) values[code] = DecodeBetween(code, knots);
      for (int64 r = 0; r < out.shape.rows; ++r) out.Row(r)[c] = values[codes[r]];
    }
    return;
  }
  const auto step = static_cast<float>(span_ * (1.0 / (format_ == kTwoBytes ? 65535 : 255)));
  for (int64 r = 0; r < out.shape.rows; ++r) {
    const uint8* codes = &codes_[Offset(row + r, col)];
    for (int64 c = 0; c < out.shape.cols; ++c) {
      const int code = format_ == kTwoBytes ? codes[2 * c] | codes[2 * c + 1] << 8 : codes[c];
      out.Row(r)[c] = low_ + static_cast<float>(code) * step;
    }
  }
}

template <class Real>
void CompressedMatrix::CopyToMat(MatrixBase<Real>* a, MatrixTransposeType t) const {
  CheckSameShape(__func__, "op(a)", ShapeOf(a->View(), t), {NumRows(), NumCols()});
  if (t == kTrans) return a->CopyFromMat(Matrix<Real>(*this), kTrans);
  CopyToMat(0, 0, a);
}

template <class Real>
void CompressedMatrix::CopyRowToVec(MatrixIndexT r, VectorBase<Real>* v) const {
  DOPPIO_CHECK_DIM(*v, NumCols());
  SubMatrix<Real> row(v->Data(), 1, v->Dim(), v->Dim());
  CopyToMat(r, 0, &row);
}

template <class Real>
void CompressedMatrix::CopyColToVec(MatrixIndexT c, VectorBase<Real>* v) const {
  DOPPIO_CHECK_DIM(*v, NumRows());
  SubMatrix<Real> column(v->Data(), v->Dim(), 1, 1);
  CopyToMat(0, c, &column);
}

void CompressedMatrix::Write(std::ostream& out, bool binary) const {
  if (!binary || NumRows() == 0) return Matrix<float>(*this).Write(out, binary);
  WriteToken(out, binary, kTokens[format_]);
  WriteArray(out, std::array{low_, span_}.data(), 2);
  WriteArray(out, std::array{shape_.rows, shape_.cols}.data(), 2);
  WriteArray(out, quartiles_.data(), std::ssize(quartiles_));
  WriteArray(out, codes_.data(), std::ssize(codes_));
  CheckWritten(out);
}

void CompressedMatrix::Read(std::istream& in, bool binary) {
  if (!binary || Peek(in, binary) != 'C') {
    Matrix<float> plain;
    plain.Read(in, binary);
    return CopyFromMat(plain);
  }
  std::string token;
  ReadToken(in, binary, &token);
  const auto* found = std::find(kTokens.begin(), kTokens.end(), token);
  if (found == kTokens.end()) Fail("expected the token CM, CM2 or CM3 but found {}", Quote(token));
  const std::vector<float> range = ReadArray<float>(in, 2);
  const std::vector<int32> sides = ReadArray<int32>(in, 2);
  if (sides[1] == 0) {  // Kaldi writes four bytes too many for an empty one.
    for (int i = 0; i < 4 && Peek(in, binary) == 0; ++i) in.get();
    return Clear();
  }
  CompressedMatrix read;
  read.format_ = static_cast<Format>(found - kTokens.begin());
  read.low_ = range[0];
  read.span_ = range[1];
  read.shape_ = {sides[0], sides[1]};
  CheckShape(__func__, read.shape_);
  if (read.format_ == kQuartiles) read.quartiles_ = ReadArray<uint16>(in, 4 * int64{sides[1]});
  read.codes_ = ReadArray<uint8>(in, read.CodeBytes());
  Swap(&read);
}

#define DOPPIO_INSTANTIATE(Real)                                                                  \
  template void CompressedMatrix::CopyFromMat(const MatrixBase<Real>&, CompressionMethod);        \
  template void CompressedMatrix::CopyToMat(MatrixBase<Real>*, MatrixTransposeType) const;        \
  template void CompressedMatrix::CopyToMat(MatrixIndexT, MatrixIndexT, MatrixBase<Real>*) const; \
  template void CompressedMatrix::CopyRowToVec(MatrixIndexT, VectorBase<Real>*) const;            \
  template void CompressedMatrix::CopyColToVec(MatrixIndexT, VectorBase<Real>*) const;
DOPPIO_INSTANTIATE(float)
DOPPIO_INSTANTIATE(double)

}  // namespace doppio
