// Each text input, as users save it, gives the clean file's result or a message with the cause.

#include <regex>

#include "base/text.h"
#include "io/numpy/npy.h"
#include "tools/samples.h"

namespace doppio::test {
namespace {

/// The ways of saving that are ambiguous or against a format, and what is said of them.
using Refusals = std::map<std::string, const char*>;

struct TextFormat {
  const char* name;
  const char* file;
  const char* clean;  ///< with | between the fields
  char separator;
  const char* arguments;  ///< which print the result
  Refusals refusals;
};

std::string Replaced(const std::string& text, const char* pattern, const std::string& with) {
  return std::regex_replace(text, std::regex(pattern), with);
}

std::map<std::string, std::string> WaysToSave(const TextFormat& format) {
  const std::string text = Replaced(format.clean, "\\|", {format.separator});
  std::string wide = "\xFF\xFE";
  for (const char c : text) wide += {c, '\0'};
  return {{"clean", text},
          {"crlf", Replaced(text, "\n", "\r\n")},
          {"cr", Replaced(text, "\n", "\r")},
          {"bom", std::string(detail::kByteOrderMark) + text},
          {"unended", text.substr(0, text.size() - 1)},
          {"padded", Replaced(text, "\n", " \t\n")},
          {"blanks", "\n" + Replaced(text, "\n", "\n\n")},
          {"tabs", Replaced(format.clean, "\\|", "\t")},
          {"commas", Replaced(format.clean, "\\|", ",")},
          {"semicolons", Replaced(format.clean, "\\|", ";")},
          {"capitals", Replaced(Replaced(Replaced(text, "^reference", "REFERENCE"), "cdr3", "CDR3"),
                                "^word", "Word")},
          {"title", "Exported on Monday\n" + text},
          {"utf16", wide}};
}

class SavedText : public WithSamples, public testing::WithParamInterface<TextFormat> {
 protected:
  SavedText() {
    WriteFile("cmvn.ark", "s [\n 10 12 5\n 30 38 0 ]\n");
    WriteFile("s.npy", detail::NpyPreamble("<u1", {3, 3}) + "912192129");
    fs::copy(Dir() / "model", Dir() / "heard");
    WriteFile("heard/model.json",
              R"({"format_version": 1, "sample_rate": 16000, "normalized_by_speaker": true})");
    WriteFile("13.config", "AffineComponent input-dim=13 output-dim=2\nSoftmaxComponent dim=2\n");
    Expect("nnet-init 13.config heard/final.raw", 0);
    WriteFile("dir é/wav.scp", "a a é.wav\nb b é.wav\n");
    WriteFile("dir é/segments", "a1 a 0 0.5\nb1 b 0.25 -1\n");
    WriteFile("dir é/utt2spk", "a1 s\nb1 s\n");
    WriteFile("dir é/utt2label", "a1 0\nb1 1\n");
    for (const char* name : {"a", "b"}) {
      std::vector<float> samples(50000);
      for (size_t n = 0; n < samples.size(); ++n) samples[n] = 100 * (n % name[0]);
      WriteWav(fmt::format("{}48.wav", name), 48000, samples);
    }
  }
};

TEST_P(SavedText, GivesTheCleanResultOrTheCause) {
  const TextFormat& format = GetParam();
  const auto ways = WaysToSave(format);
  WriteFile(format.file, ways.at("clean"));
  const Outcome clean = Run(format.arguments);
  ASSERT_EQ(clean.status, 0) << clean.err;
  ASSERT_NE(clean.out, "");
  for (const auto& [way, text] : ways) {
    WriteFile(format.file, text);
    const Outcome outcome = Run(format.arguments);
    const char* cause = way == "utf16" ? "UTF-16" : nullptr;
    if (format.refusals.contains(way)) cause = format.refusals.at(way);
    if (cause == nullptr) {
      EXPECT_TRUE(outcome.status == 0 && outcome.out == clean.out) << way << ": " << outcome.err;
    } else {
      const std::string said = Replaced(outcome.err, "^[a-z-]+ [^:].*\n", "");  // Not the echo.
      EXPECT_THAT(said, testing::HasSubstr(format.file)) << way;
      EXPECT_THAT(said, testing::HasSubstr(cause)) << way;
    }
  }
}

constexpr const char* kEval = "eval --use-gpu=no --json heard 'dir é'";

// clang-format off
const std::vector<TextFormat>& TextFormats() {
  static const Refusals::value_type kTitle = {"title", "Exported"};
  static const Refusals kSpacesOnly = {{"commas", "not commas"}, {"semicolons", "not semicolons"}};
  static const Refusals kStrict = {{"commas", "not commas"}, {"semicolons", "not semicolons"}, kTitle};
  static const Refusals kMatrix = {{"commas", "no commas"}, {"semicolons", "semicolons end"}, kTitle};
  static const std::vector<TextFormat> kFormats = {
    {"Script", "my é.scp", "a|a é.wav\nb|b é.wav\n", ' ', "compute-mfcc-feats 'scp:my é.scp' ark:-", kStrict},
    {"Segments", "my é", "a1|a|0|0.5\nb1|b|0.25|-1\n", ' ', "extract-segments scp:wav.scp 'my é' ark:-", kSpacesOnly},
    {"Utt2spk", "my é", "a|s\nb|s\n", ' ', "apply-cmvn '--utt2spk=ark:my é' ark:cmvn.ark ark:feats.ark ark:-", kStrict},
    {"Spk2utt", "my é", "s|a|b\n", ' ', "compute-cmvn-stats '--spk2utt=ark:my é' ark:feats.ark ark:-", kSpacesOnly},
    {"Alignments", "my é", "a|0|1\nb|1\n", ' ', "copy-int-vector 'ark:my é' ark:-", kStrict},
    {"Matrices", "my é", "a [\n1|2\n3|4 ]\n", ' ', "copy-feats 'ark:my é' ark:-", kMatrix},
    {"Matrix", "my é", "[\n1|2\n3|4 ]\n", ' ', "copy-matrix 'my é' -", kMatrix},
    {"Options", "my é", "--num-ceps=9\n--dither=0\n", ' ', "compute-mfcc-feats '--config=my é' scp:wav.scp ark:-", {kTitle}},
    {"NetConfig", "my é", "PnormComponent|input-dim=4|output-dim=2\nSoftmaxComponent|dim=2\n", ' ', "nnet-init 'my é' -", kStrict},
    {"Net", "my é", "<Nnet>|<NumComponents>|1|<Components>\n<FixedScaleComponent> <Scales> [ 1 2 ]\n</FixedScaleComponent>\n</Components> </Nnet>\n", ' ', "raw-nnet-copy 'my é' -", kStrict},
    {"DataWav", "dir é/wav.scp", "a|a é.wav\nb|b é.wav\n", ' ', kEval, {}},
    {"DataSegments", "dir é/segments", "a1|a|0|0.5\nb1|b|0.25|-1\n", ' ', kEval, {}},
    {"DataSpeakers", "dir é/utt2spk", "a1|s\nb1|s\n", ' ', kEval, {}},
    {"DataLabels", "dir é/utt2label", "a1|0\nb1|1\n", ' ', kEval, {}},
    {"ModelLabels", "heard/labels.txt", "0|0\n1|1\n", ' ', kEval, {kTitle}},
    {"Pairs", "my é", "reference|degraded\na é.wav|b é.wav\n", ',', "visqol --use_speech_mode --nouse_lattice_model '--batch_input_csv=my é'", {}},
    {"Svr", "my é", "svm_type|nu_svr\nkernel_type|rbf\ngamma|0.01\ntotal_sv|1\nrho|-3\nSV\n0.5|1:0.9|32:0.8\n", ' ', "visqol --reference_file=a48.wav --degraded_file=b48.wav '--similarity_to_quality_model=my é'", kSpacesOnly},
    {"SequenceTable", "my é", "id|cdr3\n1|CASSL\n2|CASSF\n", '\t', "seqdist 'my é' -", {}},
    {"Fasta", "my é", ">one\nCAS\nSL\n>two\nCASSF\n", ' ', "seqdist 'my é' -", {kTitle}},
    {"Vectors", "my é", "3|2\nthe|1|0\ncat|0.5|1\ndog|1|1\n", ' ', "sentsim '--vectors=my é' sentences.txt -",
     {{"commas", "with spaces between"}, {"semicolons", "with spaces between"}, kTitle}},
    {"Counts", "my é", "word|count\nthe|90\ncat|3\n", '\t', "sentsim --vectors=words.vec '--counts=my é' sentences.txt -", {}},
    {"Vocabulary", "my é", "word\nthe\ncat\ndog\n", ' ', "sentsim --wordsim=s.npy '--vocab=my é' sentences.txt -", {kTitle}}};
  return kFormats;
}
// clang-format on

INSTANTIATE_TEST_SUITE_P(, SavedText, testing::ValuesIn(TextFormats()),
                         [](const auto& run) { return run.param.name; });

}  // namespace
}  // namespace doppio::test
