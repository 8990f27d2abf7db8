#include "doppio/base/log.h"

#include "support/testing.h"

namespace doppio::test {
namespace {

std::string Warnings(int32 verbose_level) {
  SetVerboseLevel(verbose_level);
  testing::internal::CaptureStderr();
  {
    const detail::WarningCap cap;
    for (int i = 1; i <= 25; ++i) detail::Warn("skipping " + std::to_string(i));
    detail::Warn("another kind");
  }
  SetVerboseLevel(0);
  return testing::internal::GetCapturedStderr();
}

TEST(Log, CapsEachKindOfWarning) {
  EXPECT_THAT(Warnings(0),
              testing::EndsWith("skipping 10\n"
                                "doppio: warning: another kind\n"
                                "doppio: warning: 15 more of one kind were left out, of which the "
                                "last was: skipping 25\n"));
  EXPECT_EQ(std::ranges::count(Warnings(0), '\n'), 12);
  EXPECT_EQ(std::ranges::count(Warnings(1), '\n'), 26);
}

}  // namespace
}  // namespace doppio::test
