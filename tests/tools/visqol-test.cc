// doppio visqol and doppio fetch-models, run as a user runs them.

#include <sys/stat.h>

#include <fstream>
#include <future>
#include <thread>

#include "base/text.h"
#include "doppio/base/rand.h"
#include "metrics/mappers/model-files.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kSpeech = "visqol --use_speech_mode --nouse_lattice_model ";
constexpr const char* kNoModels = "env -u DOPPIO_MODEL_DIR -u XDG_DATA_HOME HOME=\"$TEST_DIR\"";

std::vector<std::string> LinesOf(const std::string& text) {
  const std::vector<std::string_view> lines = detail::Split(text, "\n");
  return {lines.begin(), lines.end()};
}

class VisqolCommand : public CommandTest {
 protected:
  /// ref/N.wav and deg/N.wav for N from 0 to 4, and list.csv of them.
  VisqolCommand() {
    std::string list = "reference,degraded\n";
    for (int i = 0; i < 5; ++i) {
      WriteWav(fmt::format("ref/{}.wav", i), 16000, Tones(16000, 0));
      WriteWav(fmt::format("deg/{}.wav", i), 16000, Tones(16000, 100 * (i + 1)));
      list += fmt::format("ref/{0}.wav,deg/{0}.wav\n", i);
    }
    WriteFile("list.csv", list);
  }

  /// One second.
  static std::vector<float> Tones(int32 rate, float noise) {
    std::vector<float> samples(rate);
    for (int32 n = 0; n < rate; ++n) {
      const double t = 1.0 * n / rate;
      samples[n] =
          9000 * std::sin(23 * t * t) * std::sin(900 * t + 9000 * t * t) + noise * RandGauss();
    }
    return samples;
  }

  Outcome Score(const std::string& arguments) const { return Run(kSpeech + arguments, kNoModels); }

  void ExpectFailure(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = Score(arguments);
    EXPECT_EQ(outcome.status, 1) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
};

TEST_F(VisqolCommand, TakesAbseilsSyntax) {
  const Outcome plain = Score("--reference_file=ref/0.wav --degraded_file=deg/0.wav");
  EXPECT_THAT(
      plain.out,
      StartsWith("ViSQOL conformance version: 333\nSpeech mode, exponential model\nMOS-LQO:\t\t"));
  EXPECT_EQ(plain.err, "");
  fs::copy(Dir() / "deg/0.wav", Dir() / "-verbose");
  EXPECT_EQ(Score("-reference_file x -reference_file ref/0.wav -degraded_file -verbose --verbose "
                  "-noverbose "
                  "--results_csv= --use_lattice_model=F --use_cuda=false --search-window-radius 60")
                .out,
            plain.out);
  ExpectFailure("--no_such_flag", "--no_such_flag");
  ExpectFailure("--reference_dir=ref --degraded_dir=deg --degraded_dir=ref", "--degraded_dir");
  ExpectFailure("--verbose=maybe", "must be true or false");
  ExpectFailure("--reference_file=ref/0.wav", "name what to score");
  ExpectFailure("--batch_input_csv=list.csv --search_window_radius=-1", "search_window_radius");
  ExpectFailure("--batch_input_csv=list.csv --shard=2/2", "from 0 to n - 1");
  ExpectFailure("--batch_input_csv=list.csv --resume", "needs --results_csv");
  ExpectFailure("--batch_input_csv=list.csv --results_csv=list.csv", "is named twice");
  WriteFile("other.csv", "name,size\n");
  ExpectFailure("--batch_input_csv=list.csv --results_csv=other.csv", "is not the header");
  ExpectFailure("--batch_input_csv=list.csv --output_debug=list.csv", "is named twice");
  ExpectFailure("--batch_input_csv=list.csv --results_csv=/dev/full", "No space left");
  const Outcome cuda =
      Run(kSpeech + std::string("--batch_input_csv=list.csv --use_cuda"), "CUDA_VISIBLE_DEVICES=");
  EXPECT_THAT(cuda.err, HasSubstr("a GPU was asked for"));
}

TEST_F(VisqolCommand, GoesOnPastBadPairs) {
  WriteWav("short.wav", 16000, std::vector<float>(5000, 9));
  WriteWav("silent.wav", 16000, std::vector<float>(16000));
  WriteWav("8k.wav", 8000, Tones(8000, 0));
  WriteFile("cut.wav", Text("ref/0.wav").substr(0, 30000));
  WriteFile("bad.csv",
            "reference,degraded\nnone.wav,deg/0.wav\nshort.wav,deg/0.wav\nsilent.wav,deg/"
            "0.wav\nref/0.wav,8k.wav\n"
            "ref/0.wav,list.csv\nref/0.wav,cut.wav\nref/0.wav\nref/1.wav,deg/1.wav\n");
  const Outcome outcome = Score("--batch_input_csv=bad.csv --results_csv=r.csv");
  EXPECT_EQ(outcome.status, 1);
  for (const char* message :
       {"none.wav: No such file", "short.wav and deg/0.wav: the reference is too short",
        "silent.wav and deg/0.wav: the reference is silent", "8k.wav: the sample rates differ",
        "list.csv: cannot be read as audio", "cut.wav: is cut short", "bad.csv:8: needs two paths",
        "7 of 8 pairs"}) {
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(LinesOf(Text("r.csv")),
              testing::ElementsAre(StartsWith("reference,"), StartsWith("ref/1.wav,deg/1.wav,")));
}

TEST_F(VisqolCommand, FoldersShardsAndResumingGiveTheSameRows) {
  const Outcome whole = Score("--batch_input_csv=list.csv --results_csv=whole.csv --threads=1");
  EXPECT_THAT(whole.err, HasSubstr("Mean MOS-LQO of 5 pairs: "));
  Score("--reference_dir=ref --degraded_dir=deg --results_csv=folders.csv --threads=4");
  EXPECT_EQ(Text("folders.csv"), Text("whole.csv"));
  Score("--batch_input_csv=list.csv --results_csv=parts.csv --shard=1/3");
  EXPECT_EQ(LinesOf(Text("parts.csv")).size(), 3);
  Score("--batch_input_csv=list.csv --results_csv=parts.csv --shard=2/3");
  const Outcome rest = Score("--batch_input_csv=list.csv --results_csv=parts.csv --resume");
  EXPECT_EQ(LinesOf(rest.out).size(), 2 * 3);
  EXPECT_EQ(LinesOf(rest.err).back(), LinesOf(whole.err).back());
  EXPECT_THAT(LinesOf(Text("parts.csv")),
              testing::UnorderedElementsAreArray(LinesOf(Text("whole.csv"))));
  EXPECT_EQ(Score("--batch_input_csv=list.csv --results_csv=parts.csv --resume").status, 0);
}

TEST_F(VisqolCommand, ResumingScoresAgainWhatHasChanged) {
  const std::string list = "--batch_input_csv=list.csv ",
                    resume = list + "--results_csv=r.csv --resume ";
  const auto mean = [](const Outcome& outcome) { return LinesOf(outcome.err).back(); };
  const std::string first = mean(Score(resume));
  WriteWav("deg/2.wav", 16000, Tones(16000, 9000));
  const Outcome changed = Score(resume);
  EXPECT_THAT(changed.err, HasSubstr("has 4 of the pairs; 1 to go"));
  EXPECT_NE(mean(changed), first);
  EXPECT_EQ(mean(changed), mean(Score(list)));
  const Outcome again = Score(resume);
  EXPECT_THAT(again.err, HasSubstr("0 to go"));
  EXPECT_EQ(mean(again), mean(changed));
  const std::string flag = "--use_unscaled_speech_mos_mapping";
  EXPECT_EQ(mean(Score(resume + flag)), mean(Score(list + flag)));
}

TEST_F(VisqolCommand, AsUpstreamScoresWhatItWouldRefuse) {
  WriteWav("8k.wav", 8000, Tones(8000, 0));
  WriteFile("cut.wav", Text("ref/0.wav").substr(0, 30000));
  for (const std::string pair : {"--reference_file=8k.wav --degraded_file=8k.wav",
                                 "--reference_file=ref/0.wav --degraded_file=cut.wav"}) {
    EXPECT_EQ(Score(pair).status, 1);
    EXPECT_THAT(Score(pair + " --as_upstream").out, HasSubstr("MOS-LQO"));
  }
}

TEST_F(VisqolCommand, RowsAreOnDiskWhileALaterPairWaits) {
  mkfifo((Dir() / "pipe.wav").c_str(), 0600);
  WriteFile("slow.csv", "reference,degraded\nref/0.wav,deg/0.wav\nref/0.wav,pipe.wav\n");
  WriteFile("r.csv", "");
  auto outcome =
      std::async([&] { return Score("--batch_input_csv=slow.csv --results_csv=r.csv"); });
  for (int tries = 0; tries < 6000 && LinesOf(Text("r.csv")).size() < 2; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_EQ(LinesOf(Text("r.csv")).size(), 2);
  std::ofstream(Dir() / "pipe.wav") << Text("deg/0.wav");
  const std::vector<std::string> lines = LinesOf(outcome.get().out);
  ASSERT_EQ(lines.size(), 6);
  EXPECT_EQ(lines[2], lines[5]);
}

TEST_F(VisqolCommand, ResamplesAndPlots) {
  WriteWav("44k.wav", 44100, Tones(44100, 0));
  const std::string pair = "--reference_file=ref/0.wav --degraded_file=44k.wav --resample ";
  const Outcome outcome = Score(pair + "--plot=p.png");
  EXPECT_EQ(outcome.err, "");
  EXPECT_GT(std::stod(outcome.out.substr(outcome.out.rfind('\t'))), 4.9);
  EXPECT_THAT(Text("p.png"), StartsWith("\x89PNG"));
  Score(pair + "--plot=p.SVG");
  EXPECT_THAT(Text("p.SVG"),
              testing::AllOf(StartsWith("<svg"), HasSubstr("Similarity"), HasSubstr("50 Hz")));
  ExpectFailure(pair + "--plot=p.wav", "must end in .png or .svg");
  ExpectFailure("--batch_input_csv=list.csv --plot=p.png", "draws one pair");
}

class VisqolWithReference : public VisqolCommand {
 protected:
  void SetUp() override { NeedReferenceData(); }
};

TEST_F(VisqolWithReference, WritesUpstreamsFormats) {
  for (const char* name : {"ca01_16k", "ca01_16k_transcoded", "ca01_16k_transcoded_late"}) {
    fs::create_directories(Dir() / "audio");
    fs::copy(Reference(fmt::format("visqol/audio/{}.flac", name)),
             Dir() / fmt::format("audio/{}.wav", name));
  }
  const auto upstream = [](const std::string& name) {
    return ReadFile(Reference("visqol/formats/" + name));
  };
  WriteFile("batch.csv", upstream("batch.csv"));
  EXPECT_EQ(
      Score("--verbose --batch_input_csv batch.csv --results_csv r.csv --output_debug d.json").out,
      upstream("stdout.txt"));
  EXPECT_EQ(Text("r.csv"), upstream("results.csv"));
  const std::string ours = Text("d.json"), theirs = upstream("debug.json");
  const auto found = detail::Split(ours, ":,[]{}"), expected = detail::Split(theirs, ":,[]{}");
  ASSERT_EQ(found.size(), expected.size());
  for (size_t i = 0; i < found.size(); ++i) {
    if (const std::optional<double> number = detail::ParseNumber<double>(expected[i])) {
      EXPECT_NEAR(detail::ParseNumber<double>(found[i]).value(), *number, 1e-9);
    } else {
      EXPECT_EQ(found[i], expected[i]);
    }
  }
  EXPECT_THAT(ours, HasSubstr("]}{\"moslqo\":"));
}

TEST_F(VisqolWithReference, FetchesModelsFromAMirrorAndFindsThem) {
  const std::string score =
      "visqol --reference_file=ref/0.wav --degraded_file=deg/0.wav --use_speech_mode ";
  EXPECT_THAT(Run(score, kNoModels).err, HasSubstr("doppio fetch-models"));
  const std::string fetch = "fetch-models --mirror=file://$TEST_DIR/mirror ";
  EXPECT_THAT(Run(fetch, kNoModels).err, HasSubstr("cannot download"));
  WriteFile(fmt::format("mirror/{}", detail::kSvrModel.name), "not it");
  EXPECT_THAT(Run(fetch, kNoModels).err, HasSubstr("SHA-256"));
  EXPECT_FALSE(fs::exists(Dir() / ".local"));
  for (const auto& model : {detail::kSvrModel, detail::kLatticeModel}) {
    WriteFile(fmt::format("mirror/{}", model.name),
              ReadFile(Reference("visqol/model") / model.name));
  }
  EXPECT_THAT(Run(fetch, kNoModels).out, StartsWith("fetched "));
  EXPECT_THAT(Run(fetch, kNoModels).out, Not(HasSubstr("fetched ")));
  const std::string expected = Run(score, kNoModels).out;
  EXPECT_THAT(expected, HasSubstr("lattice model"));
  fs::remove_all(Dir() / ".local");
  EXPECT_EQ(Run(score + "--similarity_to_quality_model=mirror", kNoModels).out, expected);
  EXPECT_EQ(Run(score, "DOPPIO_MODEL_DIR=mirror").out, expected);
  EXPECT_EQ(Run(fetch + "--dir=model", kNoModels).status, 0);
  EXPECT_EQ(Run(score, kNoModels).out, expected);
  EXPECT_THAT(Run(score + "--similarity_to_quality_model=none", kNoModels).err,
              HasSubstr("none does not exist"));
}

TEST_F(VisqolWithReference, GpuWritesTheSameResults) {
  UseGpu();
  if (IsSkipped() || HasFatalFailure()) return;
  fs::create_directory_symlink(Reference("visqol/audio"), Dir() / "audio");
  fs::create_directory_symlink(Reference("visqol/model"), Dir() / "model");
  std::string list = "reference,degraded\n";
  for (const auto& file : fs::directory_iterator(Dir() / "audio")) {
    list += fmt::format("audio/ca01_16k.flac,audio/{}\n", file.path().filename().string());
  }
  WriteFile("all.csv", list);
  for (const char* mode : {"use_speech_mode", "nouse_speech_mode"}) {
    const std::string score =
        fmt::format("visqol --{} --as_upstream --resample --batch_input_csv=all.csv ", mode);
    Run(score + fmt::format("--use-gpu=no --results_csv={}.cpu", mode));
    EXPECT_THAT(Run(score + fmt::format("--use_cuda --results_csv={}.gpu", mode)).err,
                HasSubstr("on the GPU"));
    EXPECT_GT(LinesOf(Text(fmt::format("{}.cpu", mode))).size(), 30);
    EXPECT_EQ(Text(fmt::format("{}.gpu", mode)), Text(fmt::format("{}.cpu", mode)));
  }
}

}  // namespace
}  // namespace doppio::test
