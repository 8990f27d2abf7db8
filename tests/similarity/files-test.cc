#include "base/text.h"
#include "doppio/similarity/distance-files.h"
#include "doppio/similarity/sentence-files.h"
#include "doppio/similarity/sequence-files.h"
#include "io/stream/output.h"
#include "similarity/sentences/tokenizer.h"
#include "similarity/sequences/distance-formats.h"
#include "support/encoded.h"
#include "support/npz.h"

namespace doppio::test {
namespace {

using testing::ElementsAre;

class SimilarityFilesTest : public Test {
 protected:
  /// Joined by bars, with ? for a missing one.
  std::string Sequences(std::string_view text, const SequenceFileOptions& options = {}) const {
    const SequenceList list = ReadSequences(WriteFile("in", text), options).sequences;
    std::string joined;
    for (int32 i = 0; i < list.Size(); ++i) joined.append(list.IsMissing(i) ? "?" : list[i]) += '|';
    return joined;
  }

  std::string Gzipped(std::string_view text) const {
    return test::Gzipped(WriteFile("plain", text));
  }

  template <class T>
  std::string Npy(const std::string& name, const std::vector<T>& values,
                  const std::vector<int64>& shape) const {
    std::ostringstream out;
    detail::WriteNpy(out, values, shape);
    return WriteFile(name, out.str());
  }

  static std::vector<double> Similarities(const SentenceFiles& files) {
    const SentenceSet set = ReadSentences(files);
    Matrix<double> m(set.sentences.Size(), set.sentences.Size());
    SentenceSimilarity(set.sentences, set.Words(), &m);
    return Elements(m);
  }
};

TEST_F(SimilarityFilesTest, SequencesAreReadAsPeopleSaveThem) {
  for (
      const std::string& text : std::vector<std::string>{
          "id\tcdr3\tjunction_aa\n1\tTG\tCASF\n2\tTG\t\n3\tTG\tCAY\n",
          "barcode,chain,cdr3,cdr3_nt\na,TRB,CASF,TG\nb,TRB,None,None\nc,TRB,CAY,TG",
          "\xEF\xBB\xBF\"Junction_AA\";\"v\"\r\n\" casf\";\"a;b\"\r\n;;\r\n\r\nN/A;x\r\nCAY ;y\r\n",
          "Run 7, donor 2\nresults\n\nid\tjunction_aa\r1\tCASF\r2\r3\tCAY\t\r",
          "My clones\njunction_aa\nCASF\n\"\"\nCAY\n\n", "casf \n\n\tCAY\r\n\n\n", "CASF\nnan\nCAY",
          "; a comment\n>a, b\nCA\nsf\n\n>junction_aa\n>c\r\nCAY", Gzipped("CASF\nNaN\nCAY\n")}) {
    EXPECT_EQ(Sequences(text), "CASF|?|CAY|") << text;
  }
  EXPECT_EQ(Sequences(""), "");
  EXPECT_EQ(Sequences("CASF\nSEQ\n"), "CASF|SEQ|");
  EXPECT_EQ(Sequences("junction_aa,Mine\nA,B\n", {"mine"}), "B|");
  EXPECT_EQ(Sequences("id\tcdr3\n1\t ca\n2\t\n3\tnan\n", {.verbatim = true}), " ca||nan|");
  EXPECT_EQ(Sequences("ca \n\nNone\n\n", {.verbatim = true}), "ca ||None||");
  // Across the reader's buffers.
  std::string many;
  for (int32 i = 0; i < 300000; ++i) many += "CASSF\r\n";
  EXPECT_EQ(Sequences(Gzipped(many)).size(), 6 * 300000U);
}

TEST_F(SimilarityFilesTest, WhatIsNoSequenceIsMissingAndKeepsItsRow) {
  for (const char* value :
       {"NA", "na", "<NA>", "#N/A", "#VALUE!", "NULL", "-", "out_of_frame", "partial",
        "region_not_covered", "No CDR3", "unresolved", "out-of-frame", "Frameshift"}) {
    for (const char* form : {"n\tcdr3\n1\tCASF\n2\t{}\n3\tCAY\n", "cdr3,n\nCASF,1\n{},2\nCAY,3\n",
                             "CASF\n{}\nCAY\n", "cdr3\nCASF\n{}\nCAY\n"}) {
      EXPECT_EQ(Sequences(fmt::format(fmt::runtime(form), value)), "CASF|?|CAY|") << form << value;
    }
  }
  EXPECT_EQ(Sequences("NA\nCAS_SF\nCAS*F\nNAY\n"), "?|CAS_SF|CAS*F|NAY|");
}

TEST_F(SimilarityFilesTest, TheUsualProgramsTablesNeedNoColumn) {
  for (const char* text :
       {"nucleotide\taminoAcid\tcount (templates/reads)\nTG\tCASF\t2\nTG\tCAY\t1\n",  // Adaptive
        "rearrangement\tamino_acid\nTG\tCASF\nTG\tCAY\n",
        "cloneId\tnSeqCDR3\taaSeqCDR3\n0\tTG\tCASF\n1\tTG\tCAY\n",                 // MiXCR
        "#count\tfrequency\tCDR3nt\tCDR3aa\n2\t0.6\tTG\tCASF\n1\t0.4\tTG\tCAY\n",  // TRUST4
        "count\tfreq\tcdr3nt\tcdr3aa\n2\t0.6\tTG\tCASF\n1\t0.4\tTG\tCAY\n",        // VDJtools
        "v_call\tjunction_aa\tc_call\n1\tTRBV5\tCASF\t\n2\tTRBV5\tCAY\t\n",        // R
        "\"v\" \"junction_aa\"\n\"1\" \"V5\" \"CASF\"\n\"2\" \"V5\" \"CAY\"\n",
        "# made on Monday, by hand\n# id, name\nid,cdr3\n1,CASF\n# checked\n2,CAY\n",
        "My_CDR3\nCASF\nCAY\n", "clone_aa\nCASF\nCAY\n", "\"x\"\n\"CASF\"\n\"CAY\"\n",
        "@one\nCASF\n+\n@III\n@two\nCA\nY\n+two\n+I\nI\n"}) {
    EXPECT_EQ(Sequences(text), "CASF|CAY|") << text;
  }
}

TEST_F(SimilarityFilesTest, BadSequenceFilesAreExplained) {
  EXPECT_ERROR(Sequences("# a, b\nid,aa\n1,CASF\n"),
               "in:2: name the column of sequences with --column");
  EXPECT_ERROR(Sequences("id,aa\n1,CASF\n"), "the columns are id, aa");
  EXPECT_ERROR(Sequences("@a\nCASF\n+\nIIII\n@b\nCASF\n+\nII"),
               "in:5: the read has 4 letters but 2");
  EXPECT_ERROR(Sequences("id,cdr3\n1,CASF\n", {"aa"}), "in:1: there is no column 'aa'");
  EXPECT_ERROR(Sequences("cdr3,CDR3\nA,B\n"), "in:1: two columns are named");
  EXPECT_ERROR(Sequences("title\nid,cdr3\n1,A\n1,2,CASF\n"), "in:4: has 'CASF' in column 3");
  EXPECT_ERROR(Sequences("id,cdr3,v\n1,CAS"), "in:2: the row has 2 fields");
  EXPECT_ERROR(Sequences("id,cdr3\n1,\"A\n2,B\n"), "in:2: a quote is not closed");
  EXPECT_ERROR(Sequences("My clones\nCASF\n"), "in:1: expected one sequence");
  EXPECT_ERROR(Sequences("Clones\n>a\nCASF\n"), "in:2: expected one sequence");
  EXPECT_ERROR(Sequences("CASF\nCÄ\n"), "in:2: 'CÄ' has a character that is not ASCII");
  EXPECT_ERROR(Sequences(std::string_view("C\0A\0", 4)), "in:1: has a NUL byte");
  EXPECT_ERROR(Sequences(">a\n" + std::string(70000, 'A')), "in:2: the sequence is longer");
  EXPECT_ERROR(Sequences(Gzipped("CASF\nCAY\n").substr(0, 20)), "the gzip data are cut short");
  EXPECT_ERROR(ReadSequences(Dir()), "is a directory");
  EXPECT_ERROR(ReadSequences(Dir() / "absent"), "absent: No such file");
}

TEST_F(SimilarityFilesTest, DistancesAreWrittenForSciPyOrAsEdges) {
  const SparseDistances d = SequenceDistances(std::vector<std::string>{"AA", "C", "AB"});
  const std::vector<std::vector<double>> arrays = {
      {3, 3}, {0, 2, 3, 5}, {0, 2, 1, 0, 2}, {1, 2, 1, 2, 1}};
  WriteDistances(Dir() / "a.npz", d);
  EXPECT_EQ(ReadCsr(Dir() / "a.npz"), arrays);
  EXPECT_THAT(NpzMember(Dir() / "a.npz", "indices"), testing::HasSubstr("'<i4'"));
  detail::Output wide(detail::FileOrStandard(Dir() / "wide.npz"));
  detail::WriteSparseNpz(&wide, d, /*wide_from=*/5);
  wide.Close();
  EXPECT_EQ(ReadCsr(Dir() / "wide.npz"), arrays);
  for (const char* name : {"indptr", "indices"}) {
    EXPECT_THAT(NpzMember(Dir() / "wide.npz", name), testing::HasSubstr("'<i8'"));
  }
  WriteDistances(Dir() / "a.TSV", d, 10);
  EXPECT_EQ(ReadFile(Dir() / "a.TSV"),
            "row\tcolumn\tdistance\n10\t0\t0\n10\t2\t1\n11\t1\t0\n12\t0\t1\n12\t2\t0\n");
  EXPECT_ERROR(WriteDistances(Dir() / "a.npy", d), "must end in .npz");
}

TEST_F(SimilarityFilesTest, WordsArePartedFromPunctuation) {
  using detail::SplitPunctuation;
  EXPECT_THAT(SplitPunctuation("(isn’t),", false), ElementsAre("(", "is", "n't", ")", ","));
  EXPECT_THAT(SplitPunctuation("dog's.\"", true), ElementsAre("dog", "'s", ".", "\""));
  EXPECT_THAT(SplitPunctuation("$1,000...", true), ElementsAre("$", "1,000", "..."));
  EXPECT_THAT(SplitPunctuation("t-shirt.", false), ElementsAre("t-shirt."));
  EXPECT_EQ(detail::NormalizedLowerCase("E\u0301COLE Дом"), "école дом");
}

TEST_F(SimilarityFilesTest, EveryFormOfTheWordsGivesTheSame) {
  const std::string text = WriteFile("text", "\xEF\xBB\xBFThe\u00A0Cat, yak\r\n\r\ncat <unk>\r\n");
  const std::vector<double> expected = {1.25, 0, 2, 0, 0, 0, 2, 0, 4};
  for (const std::string& vectors : {std::string("cat 2 0\n<unk> 5 5\n. . . 9 9\n, 0 1\ncat 7 7\n"),
                                     Gzipped("3 2\r\ndog\t1 1 \r\n\r\n,  0 1.0\r\ncat 2e0 -0")}) {
    EXPECT_EQ(Similarities({text, WriteFile("vectors", vectors)}), expected);
  }
  const SentenceSet set = ReadSentences({text, Dir() / "vectors"});
  EXPECT_EQ((std::array<int64, 3>{set.tokens, set.unknown_tokens, set.empty_sentences}),
            (std::array<int64, 3>{6, 3, 1}));
  EXPECT_EQ(ReadSentences({.sentences = text, .vectors = Dir() / "vectors", .verbatim = true})
                .unknown_tokens,
            3);
  EXPECT_EQ(Similarities({.sentences = text, .vectors = Dir() / "vectors", .normalize = true})[0],
            0.5);

  SentenceFiles files{.sentences = text,
                      .wordsim = Npy<float>("s.npy", {2, 1, 2, 1, 1, 0, 2, 0, 4}, {3, 3})};
  for (const char* vocab : {"dog\n,\ncat", "Word\tcount\r\ndog\t1\r\n\r\n,\t2\r\n cat \t3\r\n"}) {
    files.vocab = WriteFile("vocab", vocab);
    EXPECT_EQ(Similarities(files), expected);
  }
  // Not symmetric, and stored by columns.
  std::string by_columns = ReadFile(Npy<int16>("s.npy", {0, 0, 0, 0, 0, 0, 0, 8, 0}, {3, 3}));
  WriteFile("s.npy", by_columns.replace(by_columns.find("False"), 5, "True "));
  files.weights = Npy<double>("w.npy", {9, 3, 1}, {3});
  EXPECT_EQ(Similarities(files)[2], 6);
  files.weights.clear();
  const std::vector<double> sif = SifWeights({6, 1, 3});
  for (const char* counts : {"dog 6\n, 1\ncat 3\n", "dog 6\n, 1\ncat 3\nTotal 10\n",
                             "Corpus of 2020\nword;n\ncat;3\n;;\n,;1\ndog;6",
                             "word,n\r\n\",\",1\r\ncat, 1\r\ncat,2\r\nemu,6\r\n"}) {
    files.counts = WriteFile("counts", counts);
    EXPECT_DOUBLE_EQ(Similarities(files)[2], 8 * sif[1] / (sif[1] + sif[2])) << counts;
  }
}

TEST_F(SimilarityFilesTest, VectorsMayBeBinaryOrHaveOddWords) {
  const auto floats = [](const std::vector<float>& values) {
    return std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size());
  };
  const std::string text = WriteFile("text", "the caf\u00E9\nthe cafe\u0301\nthe\n");
  const std::string the = "the " + floats({1, 0}), cafe = "cafe\u0301 " + floats({0, 2});
  const std::string unended = "2 2\n" + the + cafe;
  const std::string binary = "2 2\n" + the + "\n" + cafe + "\n";
  for (const std::string& vectors :
       std::vector<std::string>{binary, Gzipped(binary), unended, "the 1 0\ncaf\u00E9 0 2\n",
                                "4 2\nthe 1 0\n  5 5\nNew York 7 7\ncaf\u00E9 0 2\n"}) {
    EXPECT_THAT(Similarities({text, WriteFile("v", vectors)}),
                ElementsAre(1.25, 1.25, 0.5, 1.25, 1.25, 0.5, 0.5, 0.5, 1));
  }
  EXPECT_ERROR(Similarities({text, WriteFile("v", binary.substr(0, binary.size() - 3))}),
               "v: word 2: the data end too early");
  EXPECT_ERROR(Similarities({text, WriteFile("v", std::string("PK\3\4\0", 5))}),
               "it is a zip archive");
  EXPECT_ERROR(Similarities({text, WriteFile("v", "\xFD\x37zXZ")}), "it is packed with xz");
  EXPECT_ERROR(Similarities({WriteFile("text", "the\ncaf\xE9\n"), WriteFile("v", binary)}),
               R"(text:2: 'caf\xe9' is not UTF-8)");
}

TEST_F(SimilarityFilesTest, BadWordFilesAreExplained) {
  const std::string text = WriteFile("text", "cat\n"), vocab = WriteFile("vocab", "dog\ncat\n");
  const auto vectors = [&](std::string_view lines) {
    ReadSentences({text, WriteFile("v", lines)});
  };
  EXPECT_ERROR(vectors("dog 1 2\nemu 1\n"), "v:2: expected a word and 2 numbers");
  EXPECT_ERROR(vectors("dog,1,2\n"), "v:1: expected a word and its numbers");
  EXPECT_ERROR(vectors("dog 1 2\ncat 1 0,5\n"), "v:2: expected a number but found '0,5'");
  EXPECT_ERROR(vectors("3 1\ncat 1\n"), "promises 3 words, but 1 follow");
  EXPECT_ERROR(vectors(""), "v: has no word vectors");
  const auto wordsim = [&](const std::string& path) { ReadSentences({text, "", path, vocab}); };
  EXPECT_ERROR(wordsim(text), "text: is not a .npy file");
  EXPECT_ERROR(wordsim(Npy<float>("s", {1, 2}, {1, 2})), "s: its shape is (1, 2)");
  EXPECT_ERROR(wordsim(Npy<float>("s", {}, {2000000000, 2000000000})), "s: the data end too early");
  EXPECT_ERROR(wordsim(Npy<float>("s", {1}, {1, 1})), "vocab: has 2 words, but");
  EXPECT_ERROR(wordsim(Npy<float>("s", {1, 2, 3}, {2, 2})), "s: the data end too early");
  EXPECT_ERROR(wordsim(WriteFile("s", detail::NpyPreamble(">f4", {2, 2}))), "its type is '>f4'");
  SentenceFiles files{text, "", Npy<float>("s", {1, 2, 3, 4}, {2, 2}), vocab,
                      Npy<float>("w", {1}, {1})};
  EXPECT_ERROR(ReadSentences(files), "w: its shape is (1,), but there are 2 words");
  files.weights.clear();
  for (const char* counts :
       {"dog 1\ncat many\n", "word,n\ncat,n/a\ndog,1", "word,n\ncat,\"1,200\"\ndog,1"}) {
    files.counts = WriteFile("c", counts);
    EXPECT_ERROR(ReadSentences(files), "c:2: expected a word and then its count");
  }
  WriteFile("c", "dog,1\ncat,1,200");
  EXPECT_ERROR(ReadSentences(files), "c:2: has '200' in column 3");
  WriteFile("c", "dog\t1\ncat\t1.200");
  EXPECT_ERROR(ReadSentences(files), "c:2: the count '1.200' is ambiguous");
  WriteFile("c", "CAT 1\n");
  EXPECT_ERROR(ReadSentences(files), "c: counts none of the words");
  WriteFile("vocab", "cat\ncat\n");
  EXPECT_ERROR(ReadSentences(files), "vocab:2: 'cat' is on line 1 too");
  WriteFile("text", "");
  EXPECT_ERROR(ReadSentences(files), "text: has no sentences");
  EXPECT_ERROR(ReadSentences({text}), "name either the word vectors");
}

}  // namespace
}  // namespace doppio::test
