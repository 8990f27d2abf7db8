// Language models, the searches, error rates and the formats of transcripts, with no net.

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/text.h"
#include "doppio/nnet/error-rate.h"
#include "doppio/nnet/transcript.h"
#include "nnet/decode/aligner.h"
#include "nnet/decode/beam-search.h"
#include "nnet/decode/piecewise-decoder.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using detail::Alphabet;
using detail::Emission;
using detail::Ngrams;

constexpr const char* kSmallArpa = R"(Text before the header may name \data\ too.
\data\
ngram 1=5
ngram 2=3
ngram 3=2

\1-grams:
-99 <s> -0.5
-1 </s>
-2 <UNK>
-0.4 a -0.25
-0.7 b -0.125

\2-grams:
-0.3 <s> a -0.0625
-0.6 a b
-0.2 b </s>

\3-grams:
-0.1 <s> a b
-0.05 b b a

\end\
)";

using LanguageModels = Test;

TEST_F(LanguageModels, BackOffAsTheArpaFormatSays) {
  const auto model = LanguageModel::ReadArpa(WriteFile("lm", kSmallArpa));
  EXPECT_EQ(model.Order(), 3);
  const auto log10_of = [&](const char* words) { return model.LogProbability(words) / M_LN10; };
  EXPECT_NEAR(log10_of("a b"), -0.3 - 0.1 - 0.2, 1e-6);
  EXPECT_NEAR(log10_of("a a"), -0.3 - (0.0625 + 0.25 + 0.4) - (0.25 + 1), 1e-6);
  EXPECT_NEAR(log10_of("c"), -(0.5 + 2) - 1, 1e-6);
  // "b b" is there only as the start of a trigram.
  EXPECT_NEAR(log10_of("b b a b"), -(0.5 + 0.7) - (0.125 + 0.7) - 0.05 - 0.6 - 0.2, 1e-6);
}

TEST_F(LanguageModels, ABadFileIsNamedWithItsLine) {
  const auto read_with = [&](const std::string& from, const std::string& to) {
    std::string text = kSmallArpa;
    return LanguageModel::ReadArpa(WriteFile("lm", text.replace(text.find(from), from.size(), to)));
  };
  EXPECT_ERROR(read_with("\n\\data\\", ""), "lm: has no line \\data\\");
  EXPECT_ERROR(read_with("\\end\\", ""), "lm: has no line \\end\\, so it is cut short");
  EXPECT_ERROR(read_with("-0.6 a b\n", ""),
               "lm:18: the header promises 3 2-grams, but there are 2");
  EXPECT_ERROR(read_with("-0.6 a b", "-0.6 a c"), "lm:16: the word 'c' is not among the 1-grams");
  EXPECT_ERROR(read_with("-0.6 a b", "-0.6 a"), "lm:16: expected a logarithm, 2 words");
  EXPECT_ERROR(read_with("-0.6", "nan"), "lm:16: ");
  EXPECT_ERROR(read_with("ngram 2", "ngram 3"), "lm:4: expected ngram 2=COUNT");
}

TEST_F(LanguageModels, KneserNeyGivesTheValuesOfItsFormula) {
  // The unigrams a, b and </s> follow 1, 2 and 1 distinct words, and little text has the discounts
  // 0.5, 1 and 1.5. Half of the unigrams' mass is for unseen words.
  const auto model = LanguageModel::Estimate({"a b", "a b", "b"}, 2);
  const double a = 0.5 * (0.5 + 2.0 / 4) / 4, b = 0.5 * (1 + 2.0 / 4) / 4, end = a;
  EXPECT_NEAR(std::exp(model.LogProbability("a b")),
              (1 + 1.5 * a) / 3 * (1 + b) / 2 * (1.5 + 1.5 * end) / 3, 1e-7);
}

TEST_F(LanguageModels, EachHistorySumsToOneAndSurvivesItsFile) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::string> sentences(400);
  for (std::string& sentence : sentences) {
    while (random() % 6 > 0) sentence += std::to_string(random() % (1 + random() % 60)) + " ";
  }
  for (const int32 order : {1, 2, 4}) {
    const auto model = LanguageModel::Estimate(sentences, order);
    const auto& [vocabulary, ngrams] = model.Tables();
    for (int32 state = 0; state < std::ssize(ngrams.Nodes()); state += 7) {
      double sum = 0;
      for (int32 word = 0; word < std::ssize(vocabulary.Words()); ++word) {
        sum += std::exp(ngrams.Next(state, word).log_probability);
      }
      ASSERT_NEAR(sum, 1, 1e-5) << order << " " << state;
    }
    std::ostringstream text;
    model.WriteArpa(text);
    const auto read = LanguageModel::ReadArpa(WriteFile("lm", text.str()));
    for (const std::string& sentence : {sentences[0], sentences[1], std::string("7 0 0 x 1 59")}) {
      EXPECT_NEAR(read.LogProbability(sentence), model.LogProbability(sentence), 1e-3);
    }
  }
}

std::vector<std::string> TwoLetters() { return Alphabet::Extended({}, {"b a"}); }

/// A frame for each character of "_ ab", which has that probability.
Matrix<float> OutputsFor(std::string_view path, float probability = 0.97F) {
  Matrix<float> outputs(static_cast<int32>(path.size()), 4);
  outputs.Set((1 - probability) / 3);
  for (int32 t = 0; t < outputs.NumRows(); ++t) {
    outputs(t, static_cast<int32>(std::string_view("_ ab").find(path[t]))) = probability;
  }
  outputs.ApplyLog();
  return outputs;
}

std::string Spelled(const std::vector<Emission>& path) {
  std::string text;
  for (const Emission& each : path) text += "_ ab"[each.token];
  return detail::NormalizedWords(text);
}

/// Calls use(emissions, log probability) for each path through the outputs.
template <class Use>
void ForEachPath(const Matrix<float>& outputs, Use use) {
  const int32 frames = outputs.NumRows();
  for (int32 number = 0; number < 1 << (2 * frames); ++number) {
    std::vector<Emission> path;
    double sum = 0;
    for (int32 t = 0, last = 0; t < frames; ++t) {
      const int32 token = number >> (2 * t) & 3;
      sum += outputs(t, token);
      if (std::exchange(last, token) != token && token != 0) path.push_back({token, t});
    }
    use(path, sum);
  }
}

Matrix<float> RandomOutputs(int32 frames, float sharpness) {
  Matrix<float> outputs(Random(frames, 4));
  outputs.Scale(sharpness);
  outputs.ApplyLogSoftMaxPerRow();
  return outputs;
}

TEST(Alphabets, AreCharactersOfAnyScriptWithOtherCasesAsAFallback) {
  const std::vector<std::string> labels = Alphabet::Extended({}, {"語 é", "Яa😀"});
  EXPECT_THAT(labels, testing::ElementsAre("<blank>", "<space>", "a", "é", "Я", "語", "😀"));
  EXPECT_EQ(Alphabet::Extended(labels, {"ba"}).back(), "b");
  EXPECT_THAT(Alphabet(labels).SpellText("AÉ я"), testing::ElementsAre(2, 3, 1, 4, 1));
  EXPECT_FALSE(Alphabet(labels).Spell("ab"));
}

TEST(Lexicons, GiveKnownWordsTheModelsProbability) {
  const auto model = LanguageModel::Estimate({"AB A", "A ABBA B", "AB AB"});
  const Alphabet alphabet(TwoLetters());
  const detail::Lexicon lexicon(model, alphabet);
  const auto score = [&](const char* text) {
    double sum = 0;
    detail::Lexicon::State state = lexicon.Start();
    for (const int32 token : alphabet.SpellText(text)) {
      const auto step =
          token == Alphabet::kSpace ? lexicon.EndWord(state) : lexicon.AddLetter(state, token);
      sum += step.log_probability;
      state = step.state;
    }
    return sum + lexicon.EndSentence(state);
  };
  EXPECT_NEAR(score("a abba ab b"), model.LogProbability("A ABBA AB B"), 1e-5);
  for (const char* unseen : {"a abb", "a baab"}) {
    EXPECT_LT(score(unseen), model.LogProbability("A <unk>") - 1);
    EXPECT_GT(score(unseen), -30);
  }
  EXPECT_ERROR(detail::Lexicon(LanguageModel::Estimate({"xy"}), alphabet), "spell none");
}

TEST(BeamSearches, LetTheModelDecideOnlyWhatIsInDoubt) {
  const detail::Lexicon lexicon(LanguageModel::Estimate(std::vector<std::string>(20, "ab ab")),
                                Alphabet(TwoLetters()));
  const auto search = [&](const Matrix<float>& outputs) {
    return Spelled(BeamSearch(outputs, lexicon, {32, 1, 0}));
  };
  EXPECT_EQ(Spelled(detail::BestPath(OutputsFor("aab_ a_a ", 0.7F))), "ab aa");
  EXPECT_EQ(search(OutputsFor("aab_ a_a ", 0.7F)), "ab ab");
  EXPECT_EQ(search(OutputsFor("aabb  bbbaaa___aaa  ", 0.9999F)), "ab baa");
}

// Merged hypotheses lend each other weight, so a close second may win.
TEST(BeamSearches, FindTheBestSentenceOverAllAlignments) {
  const Alphabet alphabet(TwoLetters());
  const detail::Lexicon lexicon(LanguageModel::Estimate({"ab a", "a b", "ba b ab"}), alphabet);
  int32 best_found = 0;
  for (int32 trial = 0; trial < 30; ++trial) {
    const Matrix<float> outputs = RandomOutputs(6, 2.5);
    std::map<std::string, double> scores;
    ForEachPath(outputs,
                [&](const auto& path, double sum) { scores[Spelled(path)] += std::exp(sum); });
    for (auto& [text, score] : scores) {
      score = std::log(score);
      detail::Lexicon::Step step{0, lexicon.Start()};
      for (const int32 token : alphabet.SpellText(text)) {
        step = token == Alphabet::kSpace ? lexicon.EndWord(step.state)
                                         : lexicon.AddLetter(step.state, token);
        score += 0.5 * step.log_probability + (token == Alphabet::kSpace ? 0.3 : 0);
      }
      score += 0.5 * lexicon.EndSentence(step.state);
    }
    const double best =
        std::ranges::max_element(scores, {}, [](const auto& each) { return each.second; })->second;
    const double found = scores.at(Spelled(BeamSearch(outputs, lexicon, {1000, 0.5F, 0.3F})));
    EXPECT_GT(found, best - 0.7) << trial;
    best_found += found == best ? 1 : 0;
  }
  EXPECT_GE(best_found, 27);
}

std::vector<int32> FramesOf(const std::vector<Emission>& path) {
  std::vector<int32> frames(path.size());
  std::ranges::transform(path, frames.begin(), &Emission::frame);
  return frames;
}

TEST(Aligners, FindTheBestPathThatSpellsTheTokens) {
  for (const std::vector<int32>& tokens : {std::vector{2, 2, 1}, {3, 2, 3, 1, 2, 1, 3}, {3}, {}}) {
    const Matrix<float> outputs = RandomOutputs(7, 1);
    std::pair<double, std::vector<int32>> best{-HUGE_VAL, {}};
    ForEachPath(outputs, [&](const std::vector<Emission>& path, double sum) {
      if (std::ranges::equal(path, tokens, {}, &Emission::token))
        best = std::max(best, {sum, FramesOf(path)});
    });
    detail::Aligner aligner(tokens, 7);
    aligner.Accept(outputs.RowRange(0, 3));
    aligner.Accept(outputs.RowRange(3, 4));
    EXPECT_EQ(FramesOf(aligner.Path()), best.second);
  }
  EXPECT_ERROR(detail::Aligner({2, 2, 1}, 3), "it needs 4 output frames, and there are 3");
}

TEST(Aligners, FollowALongTranscriptWithinABand) {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed)
  std::string path;
  while (path.size() < 9000)
    path += std::string(1, " ab"[random() % 3]) + std::string(1 + random() % 4, '_');
  const Matrix<float> outputs = OutputsFor(path);
  const std::vector<Emission> truth = detail::BestPath(outputs);
  std::vector<int32> tokens(truth.size());
  std::ranges::transform(truth, tokens.begin(), &Emission::token);
  detail::Aligner aligner(tokens, outputs.NumRows(), /*most_cells=*/0);
  aligner.Accept(outputs);
  EXPECT_TRUE(FramesOf(aligner.Path()) == FramesOf(truth));
}

TEST(PiecewiseDecoders, CutOnlyBetweenWordsHoweverTheOutputsArrive) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  std::string path;
  for (int32 word = 0; word < 400; ++word) {
    path += "a_b__a " + std::string(word == 200  ? 1500
                                    : word < 100 ? random() % 12
                                                 : random() % 3,
                                    '_');
  }
  const Matrix<float> outputs = OutputsFor(path);
  std::set<std::vector<int32>> all_lengths;
  for (const int32 step : {1, 333, outputs.NumRows()}) {
    std::vector<int32> lengths;
    detail::PiecewiseDecoder decoder(outputs.NumRows(), 10, [&](const MatrixBase<float>& rows) {
      lengths.push_back(rows.NumRows());
      return detail::BestPath(rows);
    });
    for (int32 t = 0; t < outputs.NumRows(); t += step) {
      decoder.Accept(outputs.RowRange(t, std::min(step, outputs.NumRows() - t)));
    }
    EXPECT_TRUE(FramesOf(decoder.Path()) == FramesOf(detail::BestPath(outputs)));
    EXPECT_LE(std::ranges::max(lengths), 360);
    all_lengths.insert(lengths);
  }
  EXPECT_EQ(all_lengths.size(), 1);
}

TEST(ErrorCounts, AreThoseOfKaldisComputeWer) {
  const auto counts = [](const Edits& edits) {
    return std::vector{edits.length, edits.insertions, edits.deletions, edits.substitutions};
  };
  // From the program's own output. Each has other paths that are as short.
  EXPECT_THAT(counts(WordEdits("a b", "b a")), testing::ElementsAre(2, 1, 1, 0));
  EXPECT_THAT(counts(WordEdits("a b c d", "b c a d e")), testing::ElementsAre(4, 2, 1, 0));
  EXPECT_THAT(counts(WordEdits("a a b c", "c b a")), testing::ElementsAre(4, 0, 1, 2));
  EXPECT_THAT(counts(WordEdits("a b c", "d a e")), testing::ElementsAre(3, 1, 1, 1));
  EXPECT_THAT(counts(WordEdits("b a b c a", "c c a b b a c")), testing::ElementsAre(5, 2, 0, 2));
  EXPECT_THAT(counts(WordEdits("caf\u00E9  A", "\tcafe\u0301 a")),
              testing::ElementsAre(2, 0, 0, 1));
  EXPECT_THAT(counts(CharacterEdits("日本  語", "日本語だ")), testing::ElementsAre(4, 1, 1, 0));
  EXPECT_EQ(WordEdits("a b", "").Rate(), 1);
  EXPECT_EQ(WordEdits("", "").Rate(), 0);
}

TEST(TranscriptFormats, KeepWordsAsText) {
  const std::vector<Transcript> one = {
      {"k", 3700.5, {{"say", 0.25, 0.5}, {"\"<i>\"", 0.5, 1}, {"-->", 3661, 3661.5}}}};
  const auto as = [&](TranscriptFormat format) { return FormatTranscripts(one, format); };
  EXPECT_EQ(as(TranscriptFormat::kText), "k say \"<i>\" -->\n");
  EXPECT_EQ(as(TranscriptFormat::kCtm),
            "k 1 0.250 0.250 say\nk 1 0.500 0.500 \"<i>\"\nk 1 3661.000 0.500 -->\n");
  EXPECT_EQ(as(TranscriptFormat::kSrt),
            "1\n00:00:00,250 --> 00:00:01,500\nsay \"<\u2060i\u2060>\"\n\n"
            "2\n01:01:01,000 --> 01:01:02,000\n--\u2060>\n\n");
  EXPECT_EQ(nlohmann::json::parse(as(TranscriptFormat::kJson))[0]["words"][1],
            (nlohmann::json{{"word", "\"<i>\""}, {"start", 0.5}, {"end", 1}}));
  EXPECT_THAT(as(TranscriptFormat::kTextGrid),
              testing::ContainsRegex(
                  "intervals: size = 6\n.*xmin = 0.5\n +xmax = 1\n +text = \"\"\"<i>\"\"\"\n"
                  ".*xmin = 3661.5\n +xmax = 3700.5\n +text = \"\"\n$"));
  EXPECT_ERROR(FormatTranscripts({one[0], one[0]}, TranscriptFormat::kSrt), "holds one transcript");
}

TEST(TranscriptFormats, SubtitlesHaveTwoShortLinesAndDoNotOverlap) {
  Transcript transcript{"k", 30, {}};
  for (int32 i = 0; i < 20; ++i) transcript.words.push_back({"éééééééé", i / 4.0, (i + 1) / 4.0});
  const std::string line = "éééééééé éééééééé éééééééé éééééééé\n";
  EXPECT_EQ(FormatTranscripts({transcript}, TranscriptFormat::kSrt),
            "1\n00:00:00,000 --> 00:00:02,000\n" + line + line +
                "\n2\n00:00:02,000 --> 00:00:04,000\n" + line + line +
                "\n3\n00:00:04,000 --> 00:00:05,500\n" + line + "\n");
}

}  // namespace
}  // namespace doppio::test
