#include "doppio/similarity/sentence-scores.h"
#include "generators.h"
#include "plain.h"
#include "similarity/sentences/sentence-bands.h"
#include "support/npz.h"

namespace doppio::test {
namespace {

using Ids = std::vector<std::vector<int32>>;

template <class Real>
constexpr double kSentenceTolerance = sizeof(Real) == 8 ? 1e-12 : 2e-6;

/// The largest difference; infinite unless the NaNs and infinities are in the same places.
double LargestError(const std::vector<double>& actual, const std::vector<double>& expected) {
  double largest = actual.size() == expected.size() ? 0 : INFINITY;
  for (size_t i = 0; i < actual.size() && std::isfinite(largest); ++i) {
    if (actual[i] == expected[i] || (std::isnan(actual[i]) && std::isnan(expected[i]))) continue;
    const double error = std::abs(actual[i] - expected[i]);
    largest = std::isnan(error) ? INFINITY : std::max(largest, error);
  }
  return largest;
}

template <class Real>
void ExpectSimilarities(const Matrix<Real>& m, const std::vector<double>& expected, double scale) {
  EXPECT_LE(LargestError(Elements(m), expected), kSentenceTolerance<Real> * scale);
  EXPECT_EQ(LargestError(Elements(m), Elements(Matrix<Real>(m, kTrans))), 0);
}

template <class Real>
Matrix<Real> SimilaritiesOf(const Sentences& sentences, const WordTable& words) {
  Matrix<Real> m(sentences.Size(), sentences.Size());
  m.Set(7);
  SentenceSimilarity(sentences, words, &m);
  return m;
}

/// With empty and long sentences, repeats, and weights that add up to 0. They use 150 of the words.
struct RandomSentences {
  RandomSentences(int32 n, int32 words) : ids(n), weights(words) {
    SplitMix random{21};
    for (double& weight : weights) weight = 0.01 + random.Below(100) / 100.0;
    weights[0] = 0;
    for (std::vector<int32>& sentence : ids) {
      sentence.resize(random.Below(40) == 0 ? 70 : random.Below(9));
      for (int32& word : sentence) word = random.Below(150) * (words / 150);
    }
    ids[n / 2] = {0, 0};
  }

  std::vector<double> Plain(const Matrix<double>& s) const {
    const size_t n = ids.size();
    std::vector<double> m(n * n);
    for (size_t x = 0; x < n; ++x) {
      for (size_t y = x; y < n; ++y) {
        m[x * n + y] = m[y * n + x] = PlainSimilarity(ids[x], ids[y], weights, s);
      }
    }
    return m;
  }

  Ids ids;
  std::vector<double> weights;
};

using SentencesTest = OnBoth;
DOPPIO_RUN_ON_BOTH(SentencesTest);

TEST_EACH_PRECISION(SentencesTest, AreThoseOfPlainLoopsWhereverTheTableLies) {
  SeedRandom(1);
  for (const int32 words : {150, 450}) {
    const RandomSentences input(203, words);
    const Sentences sentences(input.ids, input.weights);
    for (const bool has_vectors : {false, true}) {
      Matrix<float> floats(Random(words, has_vectors ? 131 : words));  // Not symmetric.
      const double scale = has_vectors ? 200 : floats.LargestAbsElem();
      floats(3, 6) = NAN;
      const Matrix<double> doubles(floats);
      const std::vector<double> expected =
          input.Plain(has_vectors ? Times(doubles, doubles, kNoTrans, kTrans) : doubles);
      const CuMatrix<float> floats_there(floats);
      const CuMatrix<double> doubles_there(doubles);
      for (WordTable table :
           {WordTable::OfSimilarities(floats), WordTable::OfSimilarities(doubles),
            WordTable::OfSimilarities(floats_there), WordTable::OfSimilarities(doubles_there)}) {
        table.has_vectors = has_vectors;
        ExpectSimilarities(SimilaritiesOf<Real>(sentences, table), expected, scale);
        // Band by band, in a view whose surroundings must stay.
        CuMatrix<Real> padded(205, 205);
        padded.Set(7);
        CuSubMatrix<Real> m = padded.Range(1, 203, 1, 203);
        const detail::SentenceBands<Real> bands("", sentences, table);
        for (const auto& [first, rows] : {std::pair(0, 5), {5, 140}, {145, 58}}) {
          bands.Compute(detail::SentenceBand<Real>::Of(m.View(), first, rows));
        }
        ExpectSimilarities(Matrix<Real>(m), expected, scale);
        m.Set(7);
        EXPECT_THAT(Elements(padded), testing::Each(7));
      }
    }
  }
}

TEST_EACH_PRECISION(SentencesTest, TheTopAreTheBestOfTheWholeMatrix) {
  SeedRandom(2);
  const Matrix<float> s(Random(150, 150));
  const WordTable table = WordTable::OfSimilarities(s);
  for (const auto& [n, k] : {std::pair(1100, 7), {40, 1}, {40, 99}, {1, 3}}) {
    const RandomSentences input(n, 150);
    const Sentences sentences(input.ids, input.weights);
    const Matrix<Real> m = SimilaritiesOf<Real>(sentences, table);
    const SentenceNeighbors<Real> best = NearestSentences<Real>(sentences, table, k);
    ASSERT_EQ(best.k, std::min(k, n - 1));
    std::vector<int32> indices;
    std::vector<double> values;
    for (int32 x = 0; x < n; ++x) {
      std::vector<std::pair<double, int32>> order;
      for (int32 y = 0; y < n; ++y) {
        if (y != x) order.emplace_back(std::isnan(m(x, y)) ? INFINITY : -m(x, y), y);
      }
      std::ranges::partial_sort(order, order.begin() + best.k);
      for (int32 i = 0; i < best.k; ++i) {
        indices.push_back(order[i].second);
        values.push_back(m(x, order[i].second));
      }
    }
    EXPECT_EQ(best.indices, indices);
    EXPECT_EQ(LargestError({best.similarities.begin(), best.similarities.end()}, values), 0);
  }
}

TEST_P(SentencesTest, TheBenchmarkHasItsFigures) {
  const GeneratedSentences input(2758, 4700);
  const Sentences sentences(input.ids, input.weights);
  for (const WordTable& table :
       {WordTable::OfSimilarities(input.similarities), WordTable::OfVectors(input.vectors)}) {
    const Matrix<double> m = SimilaritiesOf<double>(sentences, table);
    EXPECT_NEAR(m(0, 1), -0.017232854966, 1e-12);
    EXPECT_NEAR(m(2757, 0), -0.012517639035, 1e-12);
    EXPECT_NEAR(m.Trace(), 688.54837075, 1e-8);
    EXPECT_NEAR(m.Sum(), 6862.373065, 1e-6);
  }
}

TEST_P(SentencesTest, RefusesBadInput) {
  const Matrix<float> s(2, 2);
  const WordTable table = WordTable::OfSimilarities(s);
  const Sentences empty(Ids(2), {1, 1});
  Matrix<float> small(1, 1);
  EXPECT_THAT(Elements(SimilaritiesOf<float>(empty, table)), testing::Each(0));
  EXPECT_ERROR(Sentences({}, {1}), "there are none");
  EXPECT_ERROR(Sentences({{0}, {1, 2}}, {1, 1}), "sentence 1 has the word 2, but there are 2");
  EXPECT_ERROR(Sentences({{-1}}, {1}), "the word -1");
  EXPECT_ERROR(SentenceSimilarity(empty, table, &small), "1x1");
  EXPECT_ERROR(SentenceSimilarity(Sentences({{0}}, {1}), table, &small),
               "2x2, but there are 1 words");
  EXPECT_ERROR(NearestSentences(empty, table, 0), "k is 0");
  EXPECT_ERROR(SifWeights({1, -1, 3}), "count 1 is -1");
  EXPECT_ERROR(StsScores(small), "1x1, not square with two rows");
  EXPECT_TRUE(std::isnan(StsScores(s)[0]));
  EXPECT_TRUE(std::isnan(PearsonCorrelation({0.1, 0.1, 0.1}, {1, 2, 3})));
}

using FirelangTest = OnBothWithReference;
DOPPIO_RUN_ON_BOTH(FirelangTest);

TEST_EACH_PRECISION(FirelangTest, GivesItsMatricesAndScores) {
  for (const std::string name : {"fullrank", "asymmetric", "zeroweight", "sts"}) {
    SCOPED_TRACE(name);
    const auto load = [&](const std::string& part) {
      return NpyValues(ReadFile(Reference("sentences/" + name).concat("." + part + ".npy")));
    };
    const std::vector<double> offsets = load("offsets"), flat = load("ids"),
                              weights = load("weights");
    Ids ids;
    for (size_t i = 1; i < offsets.size(); ++i) {
      ids.emplace_back(flat.begin() + int64(offsets[i - 1]), flat.begin() + int64(offsets[i]));
    }
    std::vector<double> elements = load(name == "sts" ? "vectors" : "wordsim");
    const int32 words = weights.size(), cols = elements.size() / words;
    const Matrix<double> table(SubMatrix<double>(elements.data(), words, cols, cols));
    const Matrix<float> s(name == "sts" ? Times(table, table, kNoTrans, kTrans) : table);
    const Sentences sentences(ids, weights);
    CuMatrix<Real> m(ids.size(), ids.size());
    SentenceSimilarity(sentences, WordTable::OfSimilarities(s), &m);
    ExpectSimilarities(Matrix<Real>(m), load("sim"), s.LargestAbsElem());
    if (name != "sts") continue;

    const Matrix<Real> from_vectors = SimilaritiesOf<Real>(sentences, WordTable::OfVectors(table));
    ExpectSimilarities(from_vectors, load("sim"), s.LargestAbsElem());
    const double tolerance = sizeof(Real) == 8 ? 1e-10 : 1e-5;
    EXPECT_LE(LargestError(StsScores(m), load("scores")), tolerance);
    EXPECT_LE(LargestError(StsScores(from_vectors), load("scores")), tolerance);
    const auto column = [](const std::string& file, size_t field) {
      const std::string text = ReadFile(Reference("sentences/" + file));
      std::vector<double> values;
      for (const std::string_view line : detail::Split(text, "\n")) {
        if (const auto value = detail::ParseNumber<double>(detail::Split(line, "\t")[field])) {
          values.push_back(*value);
        }
      }
      return values;
    };
    EXPECT_NEAR(PearsonCorrelation(StsScores(m), column("sts.pairs.tsv", 0)), 0.6894257014670989,
                tolerance);
    EXPECT_EQ(SifWeights(column("sts.vocab.tsv", 1), 0.001, 35011), weights);
  }
}

}  // namespace
}  // namespace doppio::test
