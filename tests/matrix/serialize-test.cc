#include <sstream>

#include "io/stream/input.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using KaldiFiles = OnBothWithReference;

template <class Object>
void CheckForms(const std::string& name) {
  const auto object = detail::ReadKaldiObject<Object>(Reference(name + ".bin"));
  EXPECT_EQ(Bytes(object, true), ReadFile(Reference(name + ".bin")));
  EXPECT_EQ(Bytes(object, false), ReadFile(Reference(name + ".txt")));
  EXPECT_TRUE(object.ApproxEqual(detail::ReadKaldiObject<Object>(Reference(name + ".txt")), 1e-6));
}

TEST_P(KaldiFiles, ComeBackByteForByte) {
  CheckForms<CuMatrix<float>>("kaldi-io/matrix");
  CheckForms<CuVector<float>>("kaldi-io/vector");
  std::string text;
  for (const auto& [key, matrix] : ReadArchive(Reference("kaldi-io/edge.ark"))) {
    text += key + " " + Bytes(Matrix<float>(matrix), false);
  }
  EXPECT_EQ(text, ReadFile(Reference("kaldi-io/edge.txt")));
}

TEST_P(KaldiFiles, PackedOnesToo) {
  const auto narrow =
      detail::ReadKaldiObject<CuSpMatrix<float>>(Reference("kaldi-io/packed-float.bin"));
  const auto wide =
      detail::ReadKaldiObject<CuTpMatrix<double>>(Reference("kaldi-io/packed-double.bin"));
  EXPECT_EQ(Bytes(narrow, true), ReadFile(Reference("kaldi-io/packed-float.bin")));
  EXPECT_EQ(Bytes(wide, true), ReadFile(Reference("kaldi-io/packed-double.bin")));
  const std::string text = ReadFile(Reference("kaldi-io/packed.txt"));
  EXPECT_EQ(Bytes(narrow, false), text);
  EXPECT_EQ(Bytes(Parse<SpMatrix<float>>(text), false), text);
}

using CompressedFiles = WithReference;

TEST_F(CompressedFiles, MatchBitForBit) {
  const std::vector<std::string> sources = {"mat-float", "mat-float", "mat-float", "pcm",
                                            "mat-float", "bytes",     "unit"};
  for (int method = 1; method <= 7; ++method) {
    const std::string stem = Reference("kaldi-io/compressed-" + std::to_string(method));
    std::string coded;
    std::string text;
    for (const auto& [key, matrix] :
         ReadArchive(Reference("kaldi-io/" + sources[method - 1] + ".ark"))) {
      const CompressedMatrix compressed(Matrix<float>(matrix),
                                        static_cast<CompressionMethod>(method));
      coded += key + " " + Bytes(compressed, true);
      text += key + " " + Bytes(compressed, false);
    }
    EXPECT_EQ(coded, ReadFile(stem + ".ark")) << method;
    EXPECT_EQ(text, ReadFile(stem + ".txt")) << method;
    std::string decoded;
    for (const auto& [key, matrix] : ReadArchive(stem + ".ark"))
      decoded += key + " " + Bytes(Matrix<float>(matrix), true);
    EXPECT_EQ(decoded, ReadFile(stem + ".decoded.ark")) << method;
  }
}

DOPPIO_RUN_ON_BOTH(KaldiFiles);

TEST(Serialize, ReadsLooseText) {
  EXPECT_THAT(Elements(Parse<Matrix<float>>(" [\r\n +1 .5\r\n\r\n -INF 2e1]")),
              ElementsAre(1, 0.5, -INFINITY, 20));
  const std::string mark = "\xEF\xBB\xBF";
  EXPECT_EQ(Parse<Matrix<float>>(mark + " [ 3 ]").Sum(), 3);
  EXPECT_EQ(Parse<SparseMatrix<float>>(mark + "rows=1\r\ndim=2 [ 1 3 ]").Sum(), 3);
  EXPECT_EQ(Parse<CuArray<int32>>(mark + " [ 3 ]").Max(), 3);
  EXPECT_EQ(Parse<Matrix<float>>("[]").NumRows(), 0);
  EXPECT_EQ(Bytes(Vector<float>(), false), " [ ]\n");
}

TEST(Serialize, AddsOrFillsAView) {
  auto a = Parse<Matrix<float>>("[ 1 2; 3 4 ]");
  std::istringstream in("[ 1 1; 1 1 ] [ 7; 8 ] [ 1 2 ] [ 1 2 3 ] [ 1\n 1 1 ] [ 1 ]");
  a.Read(in, false, /*add=*/true);
  SubMatrix<float> column = a.ColRange(1, 1);
  in >> column;
  a.Row(0).Read(in, false, /*add=*/true);
  EXPECT_THAT(Elements(a), ElementsAre(3, 9, 4, 8));
  SpMatrix<float> sp;
  in >> sp;
  sp.Read(in, false, /*add=*/true);
  EXPECT_ERROR(in >> column, "stored is 1x1 but must be 2x1");
  std::ostringstream out;
  out << sp << CuVector<double>(a.Row(0)) << CuMatrix<float>(column) << PackedMatrix<float>();
  EXPECT_EQ(out.str(), "[\n2 \n3 4 ]\n [ 3 9 ]\n [\n  9 \n  8 ]\n[ ]\n");
  EXPECT_EQ(Bytes(CuVector<double>(1), true).substr(2, 2), "FV");
}

TEST(Serialize, SparseMatricesHaveKaldisForms) {
  const SparseMatrix<float> a(5, {{{3, 2}, {0, 1.5}}, {}});
  EXPECT_EQ(Bytes(a, false), "rows=2 dim=5 [ 0 1.5 3 2 ] dim=5 [ ] \n");
  EXPECT_EQ(Bytes(a.Row(1), true), "\0BSV \4\5\0\0\0\4\0\0\0\0"s);
  for (const bool binary : {false, true}) {
    EXPECT_EQ(Bytes(Reread<CuSparseMatrix<double>>(a, binary), false), Bytes(a, false));
    EXPECT_EQ(Reread<SparseVector<float>>(a.Row(0), binary).Sum(), 3.5);
  }
  EXPECT_ERROR(Parse<SparseMatrix<float>>("rows=1 dim=2 [ 2 1 ]"),
               "row 1: Read: 2 is not among the 2");
  EXPECT_ERROR(Parse<SparseMatrix<float>>("rows=2000000000 dim=2 [ ]"), "row 2");
  EXPECT_ERROR(Parse<SparseVector<float>>("dim=3 [ 1 1 1 1 ]"), "does not rise");
}

TEST(Serialize, RefusesDamage) {
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 2\n 3 ]"), "row 2 has 1 values but row 1 has 2");
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 x ]"), "'x' is not a number");
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 2"), "before the closing ]");
  EXPECT_ERROR(Parse<Vector<float>>("[ 1\n 2 ]"), "expected a vector");
  EXPECT_ERROR(Parse<SpMatrix<float>>("[ 1 2 ]"), "2 values do not make a triangle");
  std::istringstream absurd("FM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f"s);
  EXPECT_ERROR(Matrix<float>().Read(absurd, true), "the data end too early");
}

}  // namespace
}  // namespace doppio::test
