#include <fmt/core.h>

#include <memory>

#include "base/check.h"
#include "commands.h"
#include "doppio/base/log.h"
#include "doppio/similarity/sentence-files.h"
#include "io/numpy/npy.h"
#include "io/stream/output-guard.h"
#include "io/stream/output.h"
#include "output-checks.h"
#include "runtime/memory/free-memory.h"

namespace doppio::tools {
namespace {

struct SentsimFlags {
  SentenceFiles files;
  std::string out, indices;
  std::string precision = "double";
  int32 top_k = 0;
  DeviceFlags device;
};

template <class Real>
void WriteAllPairs(const SentsimFlags& flags, const SentenceSet& set) {
  const int32 n = set.sentences.Size();
  if (const double bytes = 1.0 * n * n * sizeof(Real); bytes > detail::FreeBytes(detail::Host{})) {
    detail::Fail("{}: all pairs of {} sentences would take {}, more than is free; use --top-k",
                 flags.files.sentences, n, detail::DescribeBytes(bytes));
  }
  Matrix<Real> m(n, n, kUndefined);
  SentenceSimilarity(set.sentences, set.Words(), &m);
  detail::OutputSet outputs;
  detail::WriteNpy(outputs.Open(flags.out)->Stream(), m);
  outputs.Close();
}

template <class Real>
void WriteBestPairs(const SentsimFlags& flags, const SentenceSet& set) {
  const auto best = NearestSentences<Real>(set.sentences, set.Words(), flags.top_k);
  if (best.k < flags.top_k) detail::Warn(fmt::format("a sentence has only {} others", best.k));
  const std::vector<int64> shape = {set.sentences.Size(), best.k};
  detail::OutputSet outputs;
  detail::WriteNpy(outputs.Open(flags.out)->Stream(), best.similarities, shape);
  detail::WriteNpy(outputs.Open(flags.indices)->Stream(), best.indices, shape);
  outputs.Close();
  detail::Log(fmt::format("{}: the indices of the top {}", flags.indices, best.k));
}

void RunSentsim(SentsimFlags flags) {
  if (flags.top_k > 0 && flags.indices.empty()) {
    if (flags.out == "-") detail::Fail("name a file with --indices");
    flags.indices = std::filesystem::path(flags.out).replace_extension(".indices.npy");
  }
  const SentenceFiles& files = flags.files;
  const detail::OutputGuard guard({flags.out, flags.indices});
  detail::OutputGuard::CheckInput(detail::FileOrStandard(files.sentences));
  CheckMayBecomeNpy(flags.out);
  CheckWritable({flags.out, flags.indices});
  const SentenceSet set = ReadSentences(files);
  const int32 n = set.sentences.Size();
  const std::string report =
      fmt::format("{}: {} sentences, {} with no known word; {} of {} words are unknown ({:.1f}%)",
                  files.sentences, n, set.empty_sentences, set.unknown_tokens, set.tokens,
                  100.0 * set.unknown_tokens / std::max<int64>(set.tokens, 1));
  2 * set.unknown_tokens > set.tokens ? detail::Warn(report) : detail::Log(report);
  flags.device.ApplyThreads();
  if (!RepaysGpu(set.sentences)) flags.device.PreferCpu();
  flags.device.Apply();
  flags.device.Compute([&] {
    if (flags.precision == "float") {
      flags.top_k > 0 ? WriteBestPairs<float>(flags, set) : WriteAllPairs<float>(flags, set);
    } else {
      flags.top_k > 0 ? WriteBestPairs<double>(flags, set) : WriteAllPairs<double>(flags, set);
    }
  });
  detail::Log(fmt::format("{}: the similarities, computed on {}", flags.out, DescribeDevice()));
}

}  // namespace

void AddSentsim(CLI::App* app) {
  const auto flags = std::make_shared<SentsimFlags>();
  SentenceFiles& files = flags->files;
  CLI::App* command = app->add_subcommand(
      "sentsim", "Compare all pairs of sentences by the similarity of their words");
  command->add_option("SENTENCES", files.sentences, "One a line; a blank line is an empty sentence")
      ->required();
  command->add_option("OUT", flags->out, "A .npy file: n by n, or with --top-k n by k")->required();
  CLI::Option* vectors = command->add_option(
      "--vectors", files.vectors, "Word vectors, from word2vec (text or binary) or GloVe");
  command->add_flag("--normalize", files.normalize, "Scale them to length 1, for cosines")
      ->needs(vectors);
  CLI::Option* wordsim =
      command->add_option("--wordsim", files.wordsim, "Or a square .npy array of word similarities")
          ->excludes(vectors);
  wordsim->needs(
      command->add_option("--vocab", files.vocab, "Its words, one a line")->needs(wordsim));
  CLI::Option* weights =
      command->add_option("--weights", files.weights, "A .npy array with a weight for each word");
  CLI::Option* counts = command
                            ->add_option("--counts", files.counts,
                                         "Or lines of a word and its count, for SIF weights")
                            ->excludes(weights);
  command
      ->add_option("--sif-alpha", files.sif_alpha, "The weight is alpha / (alpha + count / total)")
      ->needs(counts)
      ->capture_default_str();
  command->add_option("--total-count", files.total_count, "By default the sum of the counts")
      ->needs(counts);
  CLI::Option* top_k = command
                           ->add_option("--top-k", flags->top_k,
                                        "Only the k others that are most like each sentence")
                           ->check(CLI::Range(1, INT32_MAX).description(""));
  command
      ->add_option("--indices", flags->indices,
                   "Where their indices go; by default OUT.indices.npy")
      ->needs(top_k);
  command->add_option("--precision", flags->precision)
      ->transform(CLI::IsMember({"double", "float"}, CLI::ignore_case))
      ->capture_default_str();
  command->add_flag("--verbatim", files.verbatim, "Split at white space alone, and keep the case");
  flags->device.AddTo(command);
  command->footer(
      "Example:\n  doppio sentsim --vectors=glove.txt --normalize --top-k=5 text.txt best.npy");
  command->callback([flags] { RunSentsim(*flags); });
}

}  // namespace doppio::tools
