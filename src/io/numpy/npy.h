/// NumPy's format for one array.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "doppio/base/io-funcs.h"
#include "doppio/matrix/matrix.h"

namespace doppio::detail {

/// NumPy's name for a type of number, such as "<f4".
template <class T>
std::string NpyType() {
  const char kind = std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u';
  return {'<', kind, static_cast<char>('0' + sizeof(T))};
}

/// All that comes before the elements, in version 1.0 and row by row.
DOPPIO_INTERNAL std::string NpyPreamble(std::string_view type, const std::vector<int64>& shape);

template <class Real>
void WriteNpy(std::ostream& out, const MatrixBase<Real>& matrix) {
  out << NpyPreamble(NpyType<Real>(), {matrix.NumRows(), matrix.NumCols()});
  for (int32 r = 0; r < matrix.NumRows(); ++r) WriteArray(out, matrix.RowData(r), matrix.NumCols());
}

template <class T>
void WriteNpy(std::ostream& out, const std::vector<T>& values, const std::vector<int64>& shape) {
  out << NpyPreamble(NpyType<T>(), shape);
  WriteArray(out, values.data(), std::ssize(values));
}

/// Reads an array of integers, floats or doubles, a stretch at a time.
class NpyReader {
 public:
  /// Reads the header. Messages leave out the file's name.
  explicit NpyReader(std::istream* in);

  const std::vector<int64>& Shape() const { return shape_; }
  /// Such as "(3, 4)".
  std::string DescribeShape() const;
  bool IsFortranOrder() const { return is_fortran_order_; }
  bool IsFloat() const { return type_ == NpyType<float>(); }

  /// The next elements.
  std::vector<double> Read(int64 count);
  void Skip(int64 count);

 private:
  std::istream* in_;
  std::string type_;
  std::vector<int64> shape_;
  bool is_fortran_order_ = false;
};

}  // namespace doppio::detail
