#include <gtest/gtest.h>

/// Exits with 77, which CTest shows as "Skipped", if no test got to run.
int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;
  const testing::UnitTest& tests = *testing::UnitTest::GetInstance();
  return tests.skipped_test_count() > 0 && tests.successful_test_count() == 0 ? 77 : 0;
}
