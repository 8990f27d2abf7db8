#include "doppio/base/io-funcs.h"

#include <sstream>

#include "support/testing.h"

namespace doppio::detail {
namespace {

using namespace std::string_literals;

std::string WriteSample(bool binary) {
  std::ostringstream out;
  WriteToken(out, binary, "<A>");
  WriteBasicType(out, binary, int32{32});
  WriteBasicType(out, binary, 0.5F);
  WriteBasicType(out, binary, true);
  WriteIntegerVector(out, binary, {-1, 2});
  return out.str();
}

TEST(IoFuncs, WriteKaldisBytes) {
  EXPECT_EQ(WriteSample(false), "<A> 32 0.5 T [ -1 2 ]\n");
  EXPECT_EQ(WriteSample(true), "<A> \4 \0\0\0\4\0\0\0?T\4\2\0\0\0\xff\xff\xff\xff\2\0\0\0"s);
}

TEST(IoFuncs, ReadThemBack) {
  for (const bool binary : {false, true}) {
    std::istringstream in(WriteSample(binary));
    ExpectToken(in, binary, "<A>");
    EXPECT_EQ(ReadValue<int32>(in, binary), 32);
    EXPECT_EQ(ReadValue<double>(in, binary), 0.5);
    EXPECT_TRUE(ReadValue<bool>(in, binary));
    std::vector<int32> list;
    ReadIntegerVector(in, binary, &list);
    EXPECT_THAT(list, testing::ElementsAre(-1, 2));
    EXPECT_ERROR(ReadValue<int32>(in, binary), "the data end too early");
  }
}

TEST(IoFuncs, NameWhatTheyFound) {
  std::istringstream in("<B> 1.5 \x08");
  EXPECT_ERROR(ExpectToken(in, false, "<A>"), "expected <A> but found '<B>'");
  EXPECT_ERROR(ReadValue<int32>(in, false), "found '1.5'");
  EXPECT_ERROR(ExpectToken(in, false, "<A>"), "found '\\x08'");
}

}  // namespace
}  // namespace doppio::detail
