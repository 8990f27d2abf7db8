// Kaldi's macros and support names.

#include "doppio/compat/kaldi.h"
#include "support/testing.h"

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
