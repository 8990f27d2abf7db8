#include <sstream>

#include "doppio/io/files.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using KaldiFiles = OnBothWithReference;

template <class Object>
std::string Bytes(const Object& object, bool binary) {
  std::ostringstream out;
  if (binary) detail::WriteBinaryMarker(out);
  object.Write(out, binary);
  return out.str();
}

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

DOPPIO_RUN_ON_BOTH(KaldiFiles);

TEST(Serialize, ReadsLooseText) {
  EXPECT_THAT(Elements(Parse<Matrix<float>>(" [\r\n +1 .5\r\n\r\n -INF 2e1]")),
              ElementsAre(1, 0.5, -INFINITY, 20));
  EXPECT_EQ(Parse<Matrix<float>>("[]").NumRows(), 0);
  EXPECT_EQ(Bytes(Vector<float>(), false), " [ ]\n");
}

TEST(Serialize, RefusesDamage) {
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 2\n 3 ]"), "row 2 has 1 values but row 1 has 2");
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 x ]"), "'x' is not a number");
  EXPECT_ERROR(Parse<Matrix<float>>("[ 1 2"), "before the closing ]");
  EXPECT_ERROR(Parse<Vector<float>>("[ 1\n 2 ]"), "expected a vector");
  std::istringstream absurd("FM \4\xff\xff\xff\x7f\4\xff\xff\xff\x7f"s);
  EXPECT_ERROR(Matrix<float>().Read(absurd, true), "the data end too early");
}

}  // namespace
}  // namespace doppio::test
