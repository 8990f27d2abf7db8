// Picking the rows of any kind of matrix, and the files of HTK and Sphinx.

#include <sstream>

#include "support/testing.h"

namespace doppio::test {
namespace {

std::vector<double> ElementsOf(const GeneralMatrix& a) {
  Matrix<float> full;
  a.GetMatrix(&full);
  return Elements(full);
}

TEST(PickedRows, KeepTheirKind) {
  using testing::ElementsAre;
  const auto full = Parse<Matrix<float>>("[ 1 0 \n 0 2 \n 3 4 ]");
  const CompressedMatrix compressed(full, kOneByteUnsignedInteger);
  const SparseMatrix<float> sparse(full);
  const std::vector<bool> keep = {true, false, true};
  for (const GeneralMatrix& a :
       {GeneralMatrix(full), GeneralMatrix(compressed), GeneralMatrix(sparse)}) {
    GeneralMatrix part(a);
    ExtractRowRangeWithPadding(part, -1, 5, &part);
    EXPECT_EQ(part.Type(), a.Type());
    EXPECT_THAT(ElementsOf(part), ElementsAre(1, 0, 1, 0, 0, 2, 3, 4, 3, 4));
    FilterGeneralMatrixRows(a, keep, &part);
    EXPECT_EQ(part.Type(), a.Type() == kSparseMatrix ? kSparseMatrix : kFullMatrix);
    EXPECT_THAT(ElementsOf(part), ElementsAre(1, 0, 3, 4));
    FilterGeneralMatrixRows(a, {true, true, true}, &part);
    EXPECT_EQ(part.Type(), a.Type());
    EXPECT_ERROR(FilterGeneralMatrixRows(a, {false, false, false}, &part), "none of the 3 rows");
    ExtractRowRangeWithPadding(a, 1, 0, &part);
    EXPECT_EQ(part.NumRows(), 0);
    EXPECT_ERROR(ExtractRowRangeWithPadding(part, 0, 1, &part), "no row to repeat");
  }
  Matrix<float> rows;
  FilterCompressedMatrixRows(compressed, keep, &rows);
  FilterMatrixRows(rows, {false, true}, &rows);
  EXPECT_THAT(Elements(rows), ElementsAre(3, 4));
  EXPECT_ERROR(FilterMatrixRows(rows, keep, &rows), "keep has 3 elements but must have 1");
  SparseMatrix<float> sparse_rows;
  FilterSparseMatrixRows(sparse, keep, &sparse_rows);
  EXPECT_EQ(sparse_rows.Sum(), 8);
}

TEST(ForeignFormats, HaveTheirBytes) {
  using namespace std::string_literals;
  const auto a = Parse<Matrix<double>>("[ 1 -2 ]");
  const std::string start = "\0\0\0\1\0\0\1\0\0\x08"s, rows = "\x3f\x80\0\0\xc0\0\0\0"s;
  std::ostringstream htk, sphinx, failed;
  EXPECT_TRUE(WriteHtk(htk, a, {1, 256, 8, 9}));
  EXPECT_EQ(htk.str(), start + "\0\x09"s + rows);
  EXPECT_ERROR(WriteHtk(htk, a, {2, 256, 8, 9}), "2 frames of 8 bytes, but the matrix is 1x2");
  EXPECT_TRUE(WriteSphinx(sphinx, a));
  EXPECT_EQ(sphinx.str(), "\2\0\0\0\0\0\x80\x3f\0\0\0\xc0"s);
  failed.setstate(std::ios::badbit);
  EXPECT_FALSE(WriteSphinx(failed, a));

  Matrix<double> read;
  HtkHeader header{};
  std::istringstream with_checksum(start + "\x10\x09" + rows + "ck!");
  EXPECT_TRUE(ReadHtk(with_checksum, &read, &header));
  EXPECT_TRUE(read.Equal(a));
  EXPECT_EQ(header.mSampleKind, 9);
  EXPECT_EQ(header.mSamplePeriod, 256);
  EXPECT_EQ(with_checksum.get(), '!');

  std::istringstream cut(htk.str().substr(0, 19));
  testing::internal::CaptureStderr();
  EXPECT_FALSE(ReadHtk(cut, &read, nullptr));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("end too early"));
  for (const std::string& kind : {"\x04\x09"s, "\x40\x09"s, "\0\0"s, "\0\x05"s, "\0\x0a"s}) {
    std::istringstream other(start + kind);
    EXPECT_ERROR(ReadHtk(other, &read, nullptr), "is not plain floats");
  }
}

}  // namespace
}  // namespace doppio::test
