#include <nlohmann/json.hpp>

#include "base/text.h"
#include "command-test.h"
#include "support/npz.h"

namespace doppio::test {
namespace {

using SimilarityCommands = CommandTestOnBoth<>;
DOPPIO_RUN_ON_BOTH(SimilarityCommands);

TEST_P(SimilarityCommands, SeqdistGivesScirpysResults) {
  NeedReferenceData();
  if (IsSkipped() || HasFatalFailure()) return;
  fs::create_directory_symlink(Reference("sequences"), Dir() / "data");
  const auto manifest = nlohmann::json::parse(Text("data/manifest.json"));
  ASSERT_GE(manifest["cases"].size(), 21U);
  for (const auto& one : manifest["cases"]) {
    SCOPED_TRACE(one["name"].get<std::string>());
    const auto& inputs = one["inputs"];
    std::string arguments = "seqdist --verbatim" + Where() + "data/" + inputs.value("seqs", "") +
                            " out.npz --column=" + inputs.value("column", "");
    if (inputs.contains("seqs2")) arguments += " --seqs2=data/" + inputs.value("seqs2", "");
    for (const auto& option : one["options"].items()) {
      std::string name = option.key();
      std::ranges::replace(name, '_', '-');
      arguments +=
          name == "output" ? " --nearest=out.npy" : " --" + name + "=" + option.value().dump();
    }
    Expect(arguments, 0);
    const std::string expected = "data/" + one.value("expected", "");
    EXPECT_TRUE(expected.ends_with(".npy")
                    ? NpyValues(Text("out.npy")) == NpyValues(Text(expected))
                    : ReadCsr(Dir() / "out.npz") == ReadCsr(Dir() / expected));
  }
}

TEST_P(SimilarityCommands, SentsimGivesFirelangsMatrixFromText) {
  NeedReferenceData();
  if (IsSkipped() || HasFatalFailure()) return;
  fs::create_directory_symlink(Reference("sentences"), Dir() / "data");
  const std::string pairs = Text("data/sts.pairs.tsv"), vocab = Text("data/sts.vocab.tsv");
  const auto rows = detail::Split(pairs, "\n"), words = detail::Split(vocab, "\n");
  std::string text, vectors;
  for (const int side : {1, 2}) {
    for (size_t i = 1; i < rows.size(); ++i)
      text.append(detail::Split(rows[i], "\t")[side]) += '\n';
  }
  const std::vector<double> e = NpyValues(Text("data/sts.vectors.npy"));
  for (size_t i = 0; i < e.size(); ++i) {
    if (i % 48 == 0) vectors.append("\n").append(detail::Split(words[1 + i / 48], "\t")[0]);
    vectors += fmt::format(" {}", e[i]);
  }
  WriteFile("text", text);
  WriteFile("vectors", vectors);
  std::vector<double> expected = NpyValues(Text("data/sts.sim.npy"));
  const std::string command = "sentsim --vectors=vectors" + Where();
  Expect(command + "--counts=data/sts.vocab.tsv --total-count=35011 text m.npy", 0,
         "words are unknown");
  EXPECT_THAT(NpyValues(Text("m.npy")), testing::Pointwise(testing::DoubleNear(1e-12), expected));

  Expect(command + "--weights=data/sts.weights.npy --precision=float --top-k=2 text best.npy", 0);
  EXPECT_THAT(Text("best.npy"),
              testing::HasSubstr("'<f4', 'fortran_order': False, 'shape': (320, 2)"));
  const std::vector<double> best = NpyValues(Text("best.npy")),
                            indices = NpyValues(Text("best.indices.npy"));
  for (size_t i = 0; i < best.size(); ++i) {
    const std::span row = std::span(expected).subspan(i / 2 * 320, 320);
    row[i / 2] = -1;
    EXPECT_NEAR(best[i], std::ranges::max(row), 2e-6);
    EXPECT_NEAR(best[i], std::exchange(row[size_t(indices[i])], -1), 2e-6);
  }
}

using SeqdistCommand = CommandTest;

TEST_F(SeqdistCommand, KeepsRowsAndWritesShardsClustersAndNearest) {
  WriteFile("in.csv", "id,cdr3\n1,cassf\n2,\n3,CASSY \n4,CAF\n");
  Expect("seqdist --clusters=c.tsv --nearest=n.npy in.csv all.tsv", 0, "1 of 4 values are missing");
  const std::string header = "row\tcolumn\tdistance\n", top = "0\t0\t0\n0\t2\t1\n";
  const std::string bottom = "2\t0\t1\n2\t2\t0\n3\t3\t0\n";
  EXPECT_EQ(Text("all.tsv"), header + top + bottom);
  EXPECT_EQ(Text("c.tsv"), "row\tcluster\n0\t0\n1\t1\n2\t0\n3\t2\n");
  EXPECT_THAT(NpyValues(Text("n.npy")), testing::ElementsAre(1, testing::IsNan(), 1, 3));
  EXPECT_EQ(Run("seqdist --shard=0/2 - - <in.csv").out, header + top);
  EXPECT_EQ(Run("seqdist --shard=1/2 in.csv -").out, header + bottom);
  Expect("seqdist --shard=2/3 in.csv part.npz", 0, "2 x 4 from row 2");
  EXPECT_THAT(ReadCsr(Dir() / "part.npz")[1], testing::ElementsAre(0, 2, 3));
}

TEST_F(SeqdistCommand, FailsClearlyAndLosesNothing) {
  WriteFile("in.tsv", "CASSF\n");
  WriteFile("old.npz", "old");
  Expect("seqdist in.tsv ./in.tsv", 1, "would be lost");
  Expect("seqdist --nearest=old.npz in.tsv old.npz", 1, "would be lost");
  Expect("seqdist --clusters=absent/c.tsv in.tsv old.npz", 1, "absent/c.tsv: No such file");
  Expect("seqdist --clusters=/dev/full in.tsv old.npz", 1, "No space left");
  Expect("seqdist --column=cdr3 in.tsv old.npz", 1, "no header with the column 'cdr3'");
  Expect("seqdist --ntrim=1 in.tsv old.npz", 1, "need --metric=tcrdist");
  Expect("seqdist --metric=tcrdist --base-matrix=tcrblosum in.tsv old.npz", 1, "--chain-type");
  Expect("seqdist --metric=levenshtein --nearest=n.npy in.tsv old.npz", 1, "--nearest needs");
  Expect("seqdist --shard=2/2 in.tsv old.npz", 1, "from 0 to n - 1");
  Expect("seqdist --shard=0/2 --clusters=c.tsv in.tsv old.npz", 1, "excludes");
  std::string copies;
  for (int32 i = 0; i < 300; ++i) copies += "CASSF\n";
  WriteFile("copies", copies);
  // Given a temporary folder, TSan writes a file of its own that is over the limit.
  EXPECT_THAT(Run("seqdist copies old.npz", "ulimit -f 100; TMPDIR=absent").err,
              testing::HasSubstr("old.npz: File too large"));
  EXPECT_EQ(Text("old.npz"), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(Dir()), {}), 5);  // With out and err.
}

}  // namespace
}  // namespace doppio::test
