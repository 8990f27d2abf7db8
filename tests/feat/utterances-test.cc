// What is done to features once they are computed.

#include <map>

#include "doppio/feat/cmvn.h"
#include "doppio/feat/context.h"
#include "feat/corpus.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Utterances = OnBoth;
using Corpus = OnBothWithReference;
DOPPIO_RUN_ON_BOTH(Utterances);
DOPPIO_RUN_ON_BOTH(Corpus);

TEST_P(Utterances, ContextStopsAtEachOnesEnds) {
  const std::vector<int32> starts{0, 1, 1, 4, 30};
  const Matrix<float> x(Random(30, 5));
  CuMatrix<float> deltas, spliced;
  ComputeDeltas({.order = 2, .window = 1}, CuMatrix<float>(x), &deltas, starts);
  SpliceFrames({.left_context = 2, .right_context = 1}, CuMatrix<float>(x), &spliced, starts);
  Matrix<double> slopes(30, 15), beside(30, 20);
  for (size_t u = 0; u + 1 < starts.size(); ++u) {
    for (int32 t = starts[u]; t < starts[u + 1]; ++t) {
      for (int32 c = 0; c < 5; ++c) {
        const auto at = [&](int32 j) {
          return x(std::clamp(t + j, starts[u], starts[u + 1] - 1), c);
        };
        slopes(t, c) = at(0);
        slopes(t, 5 + c) = (at(1) - at(-1)) / 2;
        slopes(t, 10 + c) = (at(2) - 2 * at(0) + at(-2)) / 4;
        for (int32 j = 0; j < 4; ++j) beside(t, 5 * j + c) = at(j - 2);
      }
    }
  }
  EXPECT_LE(AbsoluteErrors(ToHost(deltas), slopes).Max(), 1e-6);
  EXPECT_EQ(Elements(spliced), Elements(beside));

  Matrix<float> in_place(x.RowRange(4, 26));
  SpliceFrames({2, 1}, in_place, &in_place);
  EXPECT_EQ(Elements(in_place), Elements(beside.RowRange(4, 26)));
  ComputeDeltas({}, Matrix<float>(), &in_place);
  EXPECT_EQ(in_place.NumRows(), 0);
  EXPECT_ERROR(ComputeDeltas({}, x, &in_place, {0, 31}), "must rise from 0 to the number of rows");
  EXPECT_ERROR(ComputeDeltas({.window = 0}, x, &in_place), "a window from 1");
  EXPECT_ERROR(SpliceFrames({-1, 0}, x, &in_place), "not -1 and 0");
}

TEST_P(Utterances, CmvnWeighsFramesAndCanBeUndone) {
  const auto x = Parse<Matrix<float>>("[ 1 10 5; 3 20 5; 100 100 100 ]");
  const auto weights = Parse<Vector<float>>("[ 2 2 0 ]");
  CuMatrix<float> features(x);
  Matrix<double> stats;
  AccumulateCmvnStats(features, &stats, &weights);
  EXPECT_THAT(Elements(stats), testing::ElementsAre(8, 60, 20, 4, 20, 1000, 100, 0));
  ApplyCmvn(stats, {.norm_vars = true, .skip_dims = {2}}, &features);
  EXPECT_THAT(Elements(features.RowRange(0, 2)), testing::ElementsAre(-1, -1, 5, 1, 1, 5));
  ApplyCmvn(stats, {.norm_vars = true, .reverse = true, .skip_dims = {2}}, &features);
  EXPECT_EQ(Elements(features), Elements(x));
  EXPECT_ERROR(ApplyCmvn(stats, {.skip_dims = {3}}, &features), "cannot skip column 3");
  EXPECT_ERROR(ApplyCmvn(Matrix<double>(2, 4), {}, &features), "count 0 frames");
  EXPECT_ERROR(ApplyCmvn(Matrix<double>(2, 3), {}, &features), "need 2x4");
}

TEST_P(Corpus, IsNormalisedBySpeaker) {
  const fs::path fixtures = Reference("kaldi-features");
  WriteFile("utt2spk", ReadFile(fixtures / "utt2spk"));
  fs::copy(fixtures / "7_jackson_0.wav", Dir());
  fs::copy(fixtures / "3_theo_2.wav", Dir());
  const Archive archive = ReadArchive(fixtures / "apply-spk-vars.ark");
  WriteFile("wav.scp", archive[0].first + " 3_theo_2.wav\n" + archive[1].first + " cat " +
                           (Dir() / "7_jackson_0.wav").string() + " |\n");
  std::map<std::string, Matrix<float>> corpus;
  detail::ComputeCorpus(detail::ReadDataDir(Dir(), Pipes::kAll), {}, Dir(),
                        [&](const auto& utterance, const Matrix<float>& features) {
                          corpus[utterance.id] = features;
                        });
  for (const auto& [key, expected] : archive) {
    EXPECT_LE(AbsoluteErrors(ToHost(corpus.at(key)), expected).Max(), 2e-4);
  }
}

}  // namespace
}  // namespace doppio::test
