#include <map>

#include "doppio/runtime/isa.h"
#include "doppio/runtime/threads.h"
#include "doppio/similarity/packed-bits.h"
#include "generators.h"
#include "plain.h"
#include "similarity/sequences/searcher.h"
#include "similarity/sequences/segment-plan.h"
#include "support/testing.h"

namespace doppio::test {
namespace {

using Strings = std::vector<std::string>;
using Metric = SequenceMetric;
using Entries = std::vector<std::array<int32, 3>>;  // Row, column and distance.

Entries EntriesOf(const SparseDistances& d) {
  Entries entries;
  for (int32 r = 0; r < d.NumRows(); ++r) {
    for (int64 at = d.RowStarts()[r]; at < d.RowStarts()[r + 1]; ++at) {
      entries.push_back({r, d.Columns()[at], d.Values()[at] - 1});
    }
  }
  EXPECT_EQ(std::ssize(entries), d.NumEntries());
  return entries;
}

template <class Distance>
Entries PlainEntries(const SequenceList& a, const SequenceList& b, int32 cutoff,
                     Distance distance) {
  Entries entries;
  for (int32 r = 0; r < a.Size(); ++r) {
    for (int32 c = 0; c < b.Size(); ++c) {
      if (a.IsMissing(r) || b.IsMissing(c)) continue;
      const std::optional<int32> d = distance(a[r], b[c]);
      if (d && *d <= cutoff) entries.push_back({r, c, *d});
    }
  }
  return entries;
}

/// Families of strings that are a few edits apart, with some repeated and some missing.
SequenceList Families(SplitMix* random, int32 n, std::string_view letters, int32 shortest,
                      int32 longest) {
  const auto letter = [&] { return letters[random->Below(letters.size())]; };
  SequenceList list;
  while (list.Size() < n) {
    std::string s(shortest + random->Below(longest - shortest + 1), ' ');
    std::ranges::generate(s, letter);
    if (list.Size() > 0 && random->Below(4) > 0) {
      const int32 relative = random->Below(list.Size());
      if (!list.IsMissing(relative)) s = list[relative];
      for (int64 edits = random->Below(3 + longest / 20); edits > 0 && !s.empty(); --edits) {
        const int64 at = random->Below(s.size()), kind = random->Below(12);
        s.replace(at, kind == 0 ? 0 : 1, kind == 1 ? 0 : 1, letter());
      }
    }
    random->Below(50) == 0 ? list.AddMissing() : list.Add(s);
  }
  return list;
}

constexpr std::string_view kAmino = "ARNDCQEGHILKMFPSTWYV";

class SequencesTest : public OnBoth {
 protected:
  /// Once for the GPU, or for each instruction set.
  template <class Body>
  static void ForEachBackEnd(Body body) {
    const detail::Isa before = detail::ActiveIsa();
    for (int isa = GetParam() == kGpu ? int(before) : 0; isa <= int(before); ++isa) {
      detail::SetIsa(static_cast<detail::Isa>(isa));
      body();
    }
  }

  /// On one list, and on two that overlap; with the automatic choices, and each of those given.
  template <class Distance>
  static void ExpectPlain(const SequenceList& list, const SequenceOptions& options,
                          Distance distance, std::vector<detail::SearchChoices> choices = {}) {
    const SequenceList rows = list.Range(0, list.Size() / 3);
    const SequenceList columns = list.Range(list.Size() / 4, list.Size() / 2);
    choices.emplace_back();
    for (const auto& lists : {std::pair(&list, &list), std::pair(&rows, &columns)}) {
      const SequenceList &a = *lists.first, &b = *lists.second;
      const Entries expected = PlainEntries(a, b, options.cutoff.value_or(0), distance);
      ForEachBackEnd([&] {
        for (const detail::SearchChoices& choice : choices) {
          const SparseDistances d = detail::SequenceDistancesWith(a, b, options, choice);
          EXPECT_EQ(d.NumRows(), a.Size());
          EXPECT_EQ(d.NumCols(), b.Size());
          EXPECT_TRUE(EntriesOf(d) == expected)
              << "cutoff " << options.cutoff.value_or(0) << ", " << choice.spare_groups.value_or(-1)
              << " spare groups: " << d.NumEntries() << " entries for " << expected.size();
        }
      });
    }
  }
};
DOPPIO_RUN_ON_BOTH(SequencesTest);

TEST_P(SequencesTest, HammingIsThatOfPlainLoopsOnEveryPath) {
  SplitMix random{11};
  std::string ascii(128, '\0');
  std::iota(ascii.begin(), ascii.end(), 0);
  const std::vector<detail::SearchChoices> choices = {{0}, {1}, {2, 1}, {4}};
  for (const SequenceList& list :
       {Families(&random, 1200, kAmino, 14, 15), Families(&random, 300, "AB", 0, 9),
        Families(&random, 200, ascii, 30, 34), Families(&random, 120, "ACGT", 298, 300)}) {
    for (const int32 cutoff : {0, 1, 2, 4, 9, 31, 32, 230, 1 << 30}) {
      if (list.Size() > 1000 && cutoff > 9) break;
      ExpectPlain(
          list, {Metric::kHamming, cutoff},
          [](auto x, auto y) { return PlainHamming(x, y, false); }, choices);
    }
    for (const int32 cutoff : {0, 15, 50}) {
      ExpectPlain(
          list, {Metric::kNormalizedHamming, cutoff},
          [](auto x, auto y) { return PlainHamming(x, y, true); }, choices);
    }
    ExpectPlain(
        list, {Metric::kIdentity}, [](auto x, auto y) { return int32{x != y}; }, choices);
  }
}

TEST_P(SequencesTest, LevenshteinIsThatOfPlainLoops) {
  SplitMix random{12};
  for (const SequenceList& list :
       {Families(&random, 600, kAmino, 6, 9), Families(&random, 150, "AB", 0, 9),
        Families(&random, 80, "ACGT", 28, 36), Families(&random, 40, kAmino, 60, 130)}) {
    for (const int32 cutoff : {0, 1, 2, 3, 6, 40, 1000}) {
      if (list.Size() > 500 && cutoff > 3) break;
      ExpectPlain(list, {Metric::kLevenshtein, cutoff}, PlainLevenshtein,
                  {{0, 1}, {1}, {2, 1}, {5}});
    }
  }
  const Strings longest = {std::string(4096, 'A'), std::string(4090, 'A') + "BB"};
  EXPECT_EQ(EntriesOf(SequenceDistances(longest, {Metric::kLevenshtein, 6})),
            (Entries{{0, 0, 0}, {0, 1, 6}, {1, 0, 6}, {1, 1, 0}}));
}

TEST_P(SequencesTest, TcrdistIsThatOfPlainLoopsWithThePublishedScores) {
  NeedReferenceData();
  if (IsSkipped() || HasFatalFailure()) return;
  SplitMix random{13};
  const std::string letters = std::string(kAmino) + "X*a";
  Strings each_letter;
  for (const char letter : letters) each_letter.emplace_back(1, letter);
  const char* const tables[] = {"blosum62", "tcrblosum_alpha", "tcrblosum_beta"};
  for (int32 round = 0; round < 36; ++round) {
    TcrdistOptions o{.fixed_gappos = round % 2 == 0,
                     .base_matrix = static_cast<TcrdistOptions::BaseMatrix>(round % 3)};
    if (round >= 6) {
      for (int32* option : {&o.dist_weight, &o.gap_penalty, &o.ntrim, &o.ctrim})
        *option = random.Below(8);
      o.distance_cap = round % 5 == 0 ? TcrdistOptions::kNoCap : random.Below(6);
    }
    const auto scores = ReadNumberLines(WriteFile("scores", [&] {
      const std::string text =
          ReadFile(Reference(std::string("sequences/") + tables[round % 3] + ".tsv"));
      return text.substr(text.find('\n') + 1);
    }()));
    std::vector<int32> costs(128 * 128);
    const int32 cap = o.distance_cap.value_or(round % 3 == 0 ? 4 : 100);
    for (size_t a = 0; a < kAmino.size(); ++a) {
      for (size_t b = 0; b < kAmino.size(); ++b) {
        const int32 cost = std::min<int32>(cap, (round % 3 == 0 ? 4 : 3) - scores[a][b]);
        costs[kAmino[a] * 128 + kAmino[b]] = a == b ? 0 : o.dist_weight * cost;
      }
    }
    const auto plain = [&](auto x, auto y) {
      return PlainTcrdist(x, y, o, [&](char a, char b) { return costs[a * 128 + b]; });
    };
    const SequenceList list = round < 6 ? Families(&random, 600, letters, 11, 16)
                                        : Families(&random, 120, letters, 0, round * 2 - 8);
    ExpectPlain(list, {Metric::kTcrdist, round < 6 ? 20 : random.Below(round * round / 2), o},
                plain);
    // Only lists with no unknown letter have keys.
    ExpectPlain(Families(&random, 200, kAmino, round < 6 ? 11 : 0, 16 + round / 4),
                {Metric::kTcrdist, round < 6 ? 20 : random.Below(round), o}, plain,
                {{1}, {3}, {6}});
    o.ntrim = o.ctrim = 0;
    ExpectPlain(each_letter, {Metric::kTcrdist, INT32_MAX, o}, plain);
  }
}

TEST_P(SequencesTest, NearestDistancesAreThoseOfPlainLoops) {
  SplitMix random{14};
  for (const SequenceList& list :
       {Families(&random, 1200, kAmino, 14, 15), Families(&random, 100, "ACGT", 0, 30),
        Families(&random, 100, "ACGT", 201, 203)}) {
    const SequenceList few = list.Range(0, 20);
    for (const bool in_percent : {false, true}) {
      for (const SequenceList* columns : {&list, &few}) {
        std::vector<int32> expected(list.Size());
        for (int32 r = 0; r < list.Size(); ++r) {
          expected[r] = list.IsMissing(r) ? -1 : in_percent ? 100 : int32(list[r].size());
        }
        const auto plain = [&](auto x, auto y) { return PlainHamming(x, y, in_percent); };
        for (const auto& [r, c, d] : PlainEntries(list, *columns, INT32_MAX, plain)) {
          if (d > 0) expected[r] = std::min(expected[r], d);
        }
        const Metric metric = in_percent ? Metric::kNormalizedHamming : Metric::kHamming;
        ForEachBackEnd([&] { EXPECT_EQ(NearestDistances(list, *columns, metric), expected); });
      }
    }
  }
}

TEST_P(SequencesTest, TheBenchmarkListHasItsChecksumsOnAnyThreads) {
  const Strings strings = GenerateSequences(100000);
  const SequenceList list(strings), start = list.Range(0, 10000);
  for (const int32 spare_groups : {0, 4}) {
    const SparseDistances d =
        detail::SequenceDistancesWith(list, list, {}, {spare_groups, 1 << 18});
    EXPECT_EQ(d.NumEntries(), 1572560);
    EXPECT_EQ(ChecksumOf(d), 10481383107732304U);
  }
  for (const int32 threads : {1, 5, 0}) {
    SetNumThreads(threads);
    EXPECT_EQ(ChecksumOf(SequenceDistances(start)), 1639291493120U);
  }
}

TEST_P(SequencesTest, KeysWithGapsGiveWhatTheSieveDoes) {
  const SequenceList list(GenerateSequences(30000));
  for (const SequenceOptions& options : {SequenceOptions{Metric::kLevenshtein, 1},
                                         {Metric::kLevenshtein, 2},
                                         {Metric::kLevenshtein, 3},
                                         {Metric::kTcrdist, 12},
                                         {Metric::kTcrdist, 20},
                                         {Metric::kTcrdist, 20, {.fixed_gappos = false}}}) {
    const SequenceList rows = list.Range(0, options.cutoff > 2 ? 3000 : list.Size());
    const uint64 sifted = ChecksumOf(detail::SequenceDistancesWith(rows, list, options, {0}));
    EXPECT_EQ(ChecksumOf(detail::SequenceDistancesWith(rows, list, options, {4})), sifted);
    EXPECT_EQ(ChecksumOf(SequenceDistances(rows, list, options)), sifted);
  }
}

/// Every pair of short strings of two letters, whose repeats allow many alignments.
TEST_P(SequencesTest, KeysWithGapsMissNoAlignment) {
  SequenceList list;
  for (uint32 bits = 1; bits < 512; ++bits) {
    std::string s;
    for (uint32 rest = bits; rest > 1; rest /= 2) s += rest % 2 == 0 ? 'A' : 'B';
    list.Add(s);
  }
  for (const int32 cutoff : {1, 2, 3, 4}) {
    ExpectPlain(list, {Metric::kLevenshtein, cutoff}, PlainLevenshtein, {{1}, {2}, {4}});
  }
}

TEST(SegmentPlan, TakesKeysOnlyWhereTheyPay) {
  const auto share_with_keys = [](size_t count, int32 cutoff, std::optional<int32> spare = {}) {
    const SequenceList list(GenerateSequences(count));
    const detail::Distinct strings(list, detail::SequenceAlphabet::Of(list, list),
                                   detail::kernels::kWordLetters);
    double with_keys = 0;
    for (const auto& bucket :
         detail::SegmentPlan(strings, strings, detail::LevenshteinRule(cutoff), spare).buckets) {
      if (bucket.keys > 0) with_keys += bucket.end - bucket.first;
    }
    return with_keys / count;
  };
  EXPECT_GT(share_with_keys(200000, 1), 0.9);
  EXPECT_GT(share_with_keys(200000, 2), 0.9);
  EXPECT_EQ(share_with_keys(1000, 2), 0);
  EXPECT_EQ(share_with_keys(20000, 5), 0);
  EXPECT_EQ(share_with_keys(1000, 3, 4), 1);
}

TEST_P(SequencesTest, EmptyListsGiveTheRightShape) {
  SequenceList none, missing;
  missing.AddMissing();
  const SequenceList some(Strings{"", "A"});
  for (const Metric metric : {Metric::kHamming, Metric::kLevenshtein, Metric::kTcrdist}) {
    for (const SequenceList* empty : {&none, &missing}) {
      for (const auto& [a, b] : {std::pair<const SequenceList*, const SequenceList*>(empty, empty),
                                 {empty, &some},
                                 {&some, empty}}) {
        const SparseDistances d = SequenceDistances(*a, *b, {metric});
        EXPECT_EQ(d.NumRows(), a->Size());
        EXPECT_EQ(d.NumCols(), b->Size());
        EXPECT_THAT(EntriesOf(d), testing::IsEmpty());
      }
    }
  }
  EXPECT_THAT(NearestDistances(none), testing::IsEmpty());
  EXPECT_THAT(NearestDistances(some, none), testing::ElementsAre(0, 1));
}

TEST_P(SequencesTest, RefusesAResultThatDoesNotFit) {
  const Strings strings = GenerateSequences(20000);
  const int64 bytes = 6 * SequenceDistances(strings).NumEntries();
  EXPECT_EQ(SequenceDistances(strings, {.max_bytes = bytes}).NumEntries() * 6, bytes);
  EXPECT_THROW(SequenceDistances(strings, {.max_bytes = bytes - 1}), OutOfMemoryError);
  EXPECT_ERROR(
      SequenceDistances(strings, {Metric::kLevenshtein, 50, {}, 1 << 20}),
      "about 4e+08 entries and take 2.4 GB, but there is room for 1.0 MB; lower the cutoff");
}

TEST_P(SequencesTest, AMillionCopiesCostWhatOneDoes) {
  Strings strings(1000000, "CASSLGTDTQYF");
  strings[7] = "CASSLGTDTQFF";
  EXPECT_THAT(NearestDistances(strings), testing::Each(1));
  EXPECT_ERROR(SequenceDistances(strings), "about 1e+12 entries and take 6.0 TB");
  const Entries entries = EntriesOf(SequenceDistances(Strings{strings[7]}, strings));
  ASSERT_EQ(entries.size(), strings.size());
  for (int32 c = 0; c < 1000000; ++c) ASSERT_EQ(entries[c], (std::array{0, c, int32{c != 7}}));
}

TEST_P(SequencesTest, RefusesWhatItCannotDo) {
  const Strings one = {"CASSF"}, vast = {std::string(6000, 'A')};
  EXPECT_ERROR(SequenceList(Strings{"A", "CAÉ"}),
               "string 1: 'CAÉ' has a character that is not ASCII");
  EXPECT_ERROR(SequenceList().Add(std::string(65535, 'A')),
               "65535 letters, but the limit is 65534");
  EXPECT_ERROR(SequenceDistances(one, {.cutoff = -1}), "the cutoff is -1");
  EXPECT_ERROR(SequenceDistances(vast, {Metric::kLevenshtein}), "limit for Levenshtein is 4096");
  EXPECT_ERROR(SequenceDistances(vast, {Metric::kTcrdist, 70000}), "the limit is 65534");
  EXPECT_ERROR(SequenceDistances(one, {Metric::kTcrdist, 9, {.ctrim = -2}}), "ctrim is -2");
  EXPECT_ERROR(NearestDistances(one, Metric::kTcrdist), "only Hamming");
  const Strings longest = {std::string(65534, 'A'), std::string(65534, 'B')};
  EXPECT_EQ(SequenceDistances(longest, {.cutoff = INT32_MAX}).Values()[1], 65535);
}

TEST_P(SequencesTest, ClustersAreConnectedComponents) {
  SequenceList list(Strings{"AAAA", "CCCC", "ABBB", "AABB", "CCC", "CCCD", "AAAB"});
  list.AddMissing();
  EXPECT_THAT(Clusters(SequenceDistances(list, {.cutoff = 1})),
              testing::ElementsAre(0, 1, 0, 0, 2, 1, 0, 3));
  EXPECT_ERROR(Clusters(SequenceDistances(list, list.Range(0, 2))), "8x2, not square");
}

TEST_EACH_PRECISION(SequencesTest, PairwiseHammingCountsBits) {
  SplitMix random{15};
  for (const auto& [rows, cols, words] : {std::array{1, 1, 1}, {19, 301, 3}, {300, 7, 40}}) {
    std::vector<uint64> a(rows * words), b(cols * words);
    for (auto* bits : {&a, &b})
      std::ranges::generate(*bits, [&] { return random.Below(UINT64_MAX); });
    Matrix<Real> expected(rows, cols), host(rows, cols);
    for (int32 i = 0; i < rows * cols * words; ++i) {
      const int32 w = i % words, c = i / words % cols, r = i / words / cols;
      expected(r, c) += std::popcount(a[r * words + w] ^ b[c * words + w]);
    }
    CuMatrix<Real> padded(rows + 1, cols + 1);
    CuSubMatrix<Real> device = padded.Range(0, rows, 1, cols);
    PairwiseHamming(a, b, words, &host);
    PairwiseHamming(CuArray<uint64>(a), CuArray<uint64>(b), words, &device);
    EXPECT_EQ(Elements(host), Elements(expected));
    EXPECT_EQ(Elements(device), Elements(expected));
    EXPECT_EQ(ToHost(padded).Sum(), ToHost(expected).Sum());
    const int32 too_many = words + 1;
    EXPECT_ERROR(PairwiseHamming(a, b, too_many, &host), "but a has");
  }
}

TEST(RepaysAStart, DependsOnThePairsTheMetricAndTheThreads) {
  const SequenceList list(std::vector<std::string>(40000, "CASS"));  // 1.6e9 pairs
  SetNumThreads(1);
  EXPECT_TRUE(RepaysGpu(list, list, {Metric::kLevenshtein, 3}));
  EXPECT_FALSE(RepaysGpu(list, list, {Metric::kLevenshtein, 1}));
  EXPECT_FALSE(RepaysGpu(list, list, {Metric::kHamming}));
  SetNumThreads(2);
  EXPECT_FALSE(RepaysGpu(list, list, {Metric::kLevenshtein, 3}));
  SetNumThreads(0);
}

}  // namespace
}  // namespace doppio::test
