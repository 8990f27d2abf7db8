// Kaldi's macros and support names.

#include "support/testing.h"
#include "util/common-utils.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Compat = OnBoth;

int Fails(int code) { KALDI_ERR << "code " << code; }

TEST(KaldiNames, LogAndThrow) {
  testing::internal::CaptureStderr();
  KALDI_LOG << "one " << 1;
  KALDI_VLOG(1) << "hidden";
  KALDI_VLOG(0) << "shown";
  KALDI_WARN << "careful";
  EXPECT_ERROR(Fails(7), "code 7");
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log,
              testing::ContainsRegex("LOG.*one 1\nVLOG.*shown\nWARNING.*careful\nERROR.*code 7\n"));
  EXPECT_THAT(log, testing::Not(HasSubstr("hidden")));
  int evaluated = 0;
  KALDI_ASSERT(++evaluated);
  KALDI_PARANOID_ASSERT(++evaluated);
  EXPECT_EQ(evaluated, 2);
  EXPECT_ERROR(CU_SAFE_CALL(2), "the error 2");
}

TEST(KaldiNames, Numbers) {
  EXPECT_DOUBLE_EQ(kaldi::LogAdd(kaldi::Log(2.0), kaldi::Log1p(2.0)), std::log(5.0));
  EXPECT_EQ(kaldi::Exp(kaldi::LogAdd(kaldi::kLogZeroFloat, kaldi::kLogZeroFloat)), 0);
  EXPECT_TRUE(kaldi::ApproxEqual(1000, 1001.5));
  EXPECT_ERROR(kaldi::AssertEqual(1, INFINITY), "AssertEqual");
  std::srand(3);
  std::set<int32> drawn;
  double squares = 0;
  int heads = 0;
  for (int i = 0; i < 4000; ++i) {
    drawn.insert(kaldi::RandInt(-1, 1));
    squares += std::pow(kaldi::RandGauss(), 2);
    heads += kaldi::WithProb(0.25) ? 1 : 0;
  }
  EXPECT_THAT(drawn, ElementsAre(-1, 0, 1));
  EXPECT_NEAR(squares, 4000, 400);
  EXPECT_NEAR(heads, 1000, 120);
}

TEST(KaldiNames, TheLibraryLogsAsTheProgramDoes) {
  kaldi::g_kaldi_verbose_level = 2;
  EXPECT_EQ(GetVerboseLevel(), 2);
  SetVerboseLevel(0);
  EXPECT_EQ(kaldi::g_kaldi_verbose_level, 0);
  testing::internal::CaptureStderr();
  detail::Warn("careful");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("WARNING .compat-test.* careful\n"));
}

TEST(KaldiNames, Helpers) {
  EXPECT_DOUBLE_EQ(kaldi::LogSub(std::log(5.0), std::log(3.0)), std::log(2.0));
  EXPECT_EQ(kaldi::LogSub(1.0F, 1.0F), kLogZeroFloat);
  EXPECT_ERROR(kaldi::LogSub(1.0, 2.0), "LogSub");
  EXPECT_EQ(kaldi::RoundUpToNearestPowerOfTwo(513), 1024);
  EXPECT_ERROR(kaldi::RoundUpToNearestPowerOfTwo(0), "0 is not from 1");

  std::vector<int32> numbers;
  EXPECT_TRUE(kaldi::SplitStringToIntegers("3:1::3", ":", true, &numbers));
  kaldi::SortAndUniq(&numbers);
  EXPECT_THAT(numbers, ElementsAre(1, 3));
  EXPECT_FALSE(kaldi::SplitStringToIntegers("3:1::3", ":", false, &numbers));
  float real = 0;
  EXPECT_FALSE(kaldi::ConvertStringToReal("1e39", &real));
  EXPECT_TRUE(kaldi::ConvertStringToReal(" -INF\r", &real) && real == kLogZeroFloat);

  std::vector<std::pair<std::string, std::string>> pairs;
  EXPECT_EQ(kaldi::LevenshteinAlignment<std::string>({"a", "b", "b"}, {"b"}, "-", &pairs), 2);
  EXPECT_THAT(pairs, ElementsAre(std::pair("a", "-"), std::pair("b", "-"), std::pair("b", "b")));

  const auto shared = std::make_shared<int>();
  std::vector pointers = {new std::shared_ptr(shared)};
  kaldi::DeletePointers(&pointers);
  EXPECT_EQ(shared.use_count(), 1);
  EXPECT_EQ(pointers[0], nullptr);
}

TEST_P(Compat, PartialSumsAddUp) {
  auto v = Parse<CuVector<float>>("[ 1 2 3 4 5 ]");
  CuVector<float> sums(kaldi::n_blocks(CU1DBLOCK + 1, CU1DBLOCK));
  for (const int step : {1, 2}) {
    kaldi::cuda_vec_sum(sums.Dim(), CU1DBLOCK, v.Data(), sums.Data(), 3, step);
    CU_SAFE_CALL(cudaGetLastError());
    EXPECT_EQ(sums.Sum(), 3 + 3 * step);
  }
}

DOPPIO_RUN_ON_BOTH(Compat);

}  // namespace
}  // namespace doppio::test
