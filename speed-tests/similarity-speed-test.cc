// Times all-pairs distances from strings on the host to a CSR matrix on the host, and sentence
// similarity. Each result is checked against plain loops, in part, and its checksum is printed.

#include <fstream>

#include "base/check.h"
#include "doppio/base/timer.h"
#include "doppio/io/parse-options.h"
#include "doppio/runtime/threads.h"
#include "doppio/similarity/packed-bits.h"
#include "doppio/similarity/sentence-similarity.h"
#include "measure.h"
#include "runtime/gpu.h"
#include "similarity/generators.h"
#include "similarity/plain.h"
#include "similarity/sequences/searcher.h"

namespace doppio::test {
namespace {

struct Flags {
  std::string use_gpu = "optional", metric = "hamming", list;
  int32 threads = 0, runs = 5, sequences = 0, cutoff = -1, spare_groups = -1, copies = 0;
  int32 sentences = 0, words = 10700, bit_rows = 0;
  bool nearest = false;
};

/// Prints the first run and the median of the rest. Each makes a new result; the last is returned.
template <class Call>
auto Time(const std::string& name, int32 runs, Call call) {
  std::vector<double> seconds;
  std::optional<decltype(call())> result;
  for (int32 run = 0; run <= std::max(runs, 1); ++run) {
    result.reset();
    const Timer timer;
    result.emplace(call());
    if (CuDevice::Instantiate().Enabled()) detail::gpu::Wait();
    seconds.push_back(timer.Elapsed());
  }
  std::sort(seconds.begin() + 1, seconds.end());
  fmt::print("{}: {:.3f} ms (first run {:.1f})\n", name, 1e3 * seconds[(seconds.size() + 1) / 2],
             1e3 * seconds[0]);
  return std::move(result).value();
}

/// TCRdist has no plain table of scores here; speed-tests/peers compares all of it with scirpy.
void CheckRow(const std::vector<std::string>& strings, const SequenceOptions& options,
              const SparseDistances& d, int32 r) {
  int64 at = d.RowStarts()[r];
  for (int32 c = 0; c < d.NumCols(); ++c) {
    const int32 distance = options.metric == SequenceMetric::kLevenshtein
                               ? PlainLevenshtein(strings[r], strings[c])
                               : PlainHamming(strings[r], strings[c], false).value_or(INT32_MAX);
    if (distance > options.cutoff.value_or(2)) continue;
    if (at == d.RowStarts()[r + 1] || d.Columns()[at] != c || d.Values()[at] != distance + 1) {
      detail::Fail("the entry ({}, {}) is wrong", r, c);
    }
    ++at;
  }
  if (at != d.RowStarts()[r + 1]) detail::Fail("row {} has too many entries", r);
}

void TimeSequences(const Flags& flags) {
  std::vector<std::string> strings = GenerateSequences(flags.sequences);
  std::fill_n(strings.begin(), std::clamp(flags.copies, 0, flags.sequences), strings[0]);
  if (!flags.list.empty()) {
    std::ofstream out(flags.list);
    for (const std::string& each : strings) out << each << '\n';
  }
  if (flags.nearest) {
    const auto nearest = Time("nearest", flags.runs, [&] { return NearestDistances(strings); });
    int32 least = static_cast<int32>(strings[0].size());
    for (const std::string& other : strings) {
      if (other != strings[0])
        least = std::min(least, PlainHamming(strings[0], other, false).value_or(least));
    }
    if (nearest[0] != least) detail::Fail("the nearest distance is wrong");
    return fmt::print("  sum {}\n", std::accumulate(nearest.begin(), nearest.end(), int64{0}));
  }
  const std::map<std::string, SequenceMetric> metrics = {
      {"hamming", SequenceMetric::kHamming},
      {"levenshtein", SequenceMetric::kLevenshtein},
      {"tcrdist", SequenceMetric::kTcrdist}};
  if (!metrics.contains(flags.metric)) detail::Fail("there is no metric {}", flags.metric);
  SequenceOptions options{metrics.at(flags.metric)};
  detail::SearchChoices choices;
  if (flags.cutoff >= 0) options.cutoff = flags.cutoff;
  if (flags.spare_groups >= 0) choices.spare_groups = flags.spare_groups;
  const SparseDistances d =
      Time(fmt::format("{} of {}", flags.metric, flags.sequences), flags.runs, [&] {
        const SequenceList list(strings);
        return detail::SequenceDistancesWith(list, list, options, choices);
      });
  const uint64 checksum = ChecksumOf(d);
  fmt::print("  {} entries, checksum {}\n", d.NumEntries(), checksum);
  if (options.metric == SequenceMetric::kTcrdist) return;
  for (const int32 r : {0, flags.sequences / 2, flags.sequences - 1})
    CheckRow(strings, options, d, r);
  const std::map<int32, uint64> known = {{100000, 10481383107732304},
                                         {1000000, 8310263150953446996}};
  if (flags.metric == "hamming" && options.cutoff.value_or(2) == 2 && flags.copies == 0 &&
      known.contains(flags.sequences) && known.at(flags.sequences) != checksum) {
    detail::Fail("the checksum is wrong");
  }
}

template <class Real>
void TimeSentences(const Flags& flags, const GeneratedSentences& input, const char* precision) {
  const int32 n = flags.sentences;
  const auto check = [&](int32 x, int32 y, double value) {
    const double exact =
        PlainSimilarity(input.ids[x], input.ids[y], input.weights, input.similarities);
    if (!(std::abs(value - exact) < (sizeof(Real) == 8 ? 1e-12 : 2e-6))) {
      detail::Fail("the similarity ({}, {}) is wrong", x, y);
    }
  };
  const Sentences sentences(input.ids, input.weights);
  const CuMatrix<float> s(input.similarities), e(input.vectors);
  for (const WordTable& table : {WordTable::OfSimilarities(s), WordTable::OfVectors(e)}) {
    const std::string name =
        fmt::format("{}, from {}", precision, table.has_vectors ? "vectors" : "S");
    const CuMatrix<Real> m = Time(name + ", on the device", flags.runs, [&] {
      CuMatrix<Real> result(n, n, kUndefined);
      SentenceSimilarity(sentences, table, &result);
      return result;
    });
    for (const int32 y : {0, n / 2, n - 1}) check(0, y, m(y, 0));
    const auto best = Time(name + ", top 10", flags.runs,
                           [&] { return NearestSentences<Real>(sentences, table, 10); });
    if (n > 1) check(0, best.indices[0], best.similarities[0]);
  }
  const Matrix<Real> m = Time(fmt::format("{}, from S, host to host", precision), flags.runs, [&] {
    Matrix<Real> result(n, n, kUndefined);
    SentenceSimilarity(Sentences(input.ids, input.weights),
                       WordTable::OfSimilarities(input.similarities), &result);
    return result;
  });
  for (int32 x = 0; x < n; ++x) check(x, n - 1 - x, m(x, n - 1 - x));
  fmt::print("  trace {:.8f}, sum {:.6f}\n", m.Trace(), m.Sum());
}

void TimePackedBits(const Flags& flags) {
  constexpr int32 kWords = 4;
  const int32 n = flags.bit_rows;
  SplitMix random{3};
  std::vector<uint64> bits(n * kWords);
  for (uint64& word : bits) word = random.Below(UINT64_MAX);
  const CuArray<uint64> there(bits);
  const CuMatrix<float> d = Time("rows of 256 bits", flags.runs, [&] {
    CuMatrix<float> result(n, n, kUndefined);
    PairwiseHamming(there, there, kWords, &result);
    return result;
  });
  int32 expected = 0;
  for (int32 w = 0; w < kWords; ++w)
    expected += std::popcount(bits[w] ^ bits[(n - 1) * kWords + w]);
  if (d(0, n - 1) != expected) detail::Fail("the count of bits is wrong");
}

}  // namespace
}  // namespace doppio::test

int main(int argc, char** argv) try {
  doppio::test::Flags flags;
  doppio::ParseOptions options("Times all-pairs similarity on generated sequences and sentences.");
  options.Register("sequences", &flags.sequences, "How many");
  options.Register("metric", &flags.metric, "hamming, levenshtein or tcrdist");
  options.Register("cutoff", &flags.cutoff, "-1 is the metric's default");
  options.Register("nearest", &flags.nearest, "Time the nearest distances instead");
  options.Register("copies", &flags.copies, "Make so many of the sequences the same");
  options.Register("spare-groups", &flags.spare_groups,
                   "Groups or segments beyond the misses; 0 is no keys, -1 automatic");
  options.Register("list", &flags.list, "Also write the sequences to this file");
  options.Register("sentences", &flags.sentences, "How many");
  options.Register("words", &flags.words, "The size of their vocabulary");
  options.Register("bit-rows", &flags.bit_rows, "Time PairwiseHamming on so many rows");
  options.Register("use-gpu", &flags.use_gpu, "yes, no or optional");
  options.Register("threads", &flags.threads, "0 is one a core");
  options.Register("runs", &flags.runs, "The time is the median of so many, after a first");
  options.Read(argc, argv);
  if (flags.sequences <= 0 && flags.sentences <= 0 && flags.bit_rows <= 0) {
    doppio::detail::Fail("give a size with --sequences, --sentences or --bit-rows");
  }
  doppio::SetNumThreads(flags.threads);
  doppio::CuDevice::Instantiate().SelectGpuId(flags.use_gpu);
  if (flags.sequences > 0) doppio::test::TimeSequences(flags);
  if (flags.sentences > 0) {
    const doppio::test::GeneratedSentences input(flags.sentences, flags.words);
    doppio::test::TimeSentences<double>(flags, input, "double");
    doppio::test::TimeSentences<float>(flags, input, "float");
  }
  if (flags.bit_rows > 0) doppio::test::TimePackedBits(flags);
  const bool on_gpu = doppio::CuDevice::Instantiate().Enabled();
  fmt::print("  peak host memory {} MB, GPU pool {} MB\n", doppio::test::PeakHostBytes() / 1000000,
             on_gpu ? doppio::detail::gpu::GetMemoryUsage().reserved / 1000000 : 0);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "similarity-speed-test: error: %s\n", error.what());
  return 1;
}
