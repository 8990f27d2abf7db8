#include "doppio/base/random.h"
#include "fuzz/targets.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

class Corpus : public Test, public testing::WithParamInterface<FuzzTarget> {
 protected:
  static std::vector<fs::path> Files(const std::string& prefix) {
    std::vector<fs::path> files;
    for (const fs::path& file : fs::directory_iterator(Fixture("fuzz/corpus") / GetParam().name)) {
      if (file.filename().string().starts_with(prefix)) files.push_back(file);
    }
    EXPECT_FALSE(files.empty()) << "there is no " << prefix << "*";
    return files;
  }

  /// The refusal, or nothing.
  static std::string Try(const std::string& bytes) {
    try {
      GetParam().run(bytes);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }
};

TEST_P(Corpus, GoodFilesAreTaken) {
  for (const fs::path& file : Files("good-")) EXPECT_EQ(Try(ReadFile(file)), "") << file;
}

TEST_P(Corpus, BadFilesAreRefused) {
  for (const fs::path& file : Files("bad-")) EXPECT_NE(Try(ReadFile(file)), "") << file;
}

TEST_P(Corpus, DamageGivesAnErrorOrAResult) {
  testing::internal::CaptureStderr();  // For the warnings.
  for (const fs::path& file : Files("good-")) {
    const std::string whole = ReadFile(file);
    for (uint64 i = 0; i < 200; ++i) {
      const auto [position, value] = detail::RandomStream{1, 0}.At(i);
      std::string bytes = whole;
      bytes[position % bytes.size()] = static_cast<char>(value);
      if (i % 4 == 0) bytes.resize(position % bytes.size());
      EXPECT_NO_THROW(Try(bytes)) << file << ", case " << i;
    }
  }
  testing::internal::GetCapturedStderr();
}

INSTANTIATE_TEST_SUITE_P(, Corpus, testing::ValuesIn(FuzzTargets().begin(), FuzzTargets().end()),
                         [](const auto& run) { return run.param.name; });

}  // namespace
}  // namespace doppio::test
