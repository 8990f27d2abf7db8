// doppio train with transcripts, and transcribe, align and eval, on a language of tones.

#include <nlohmann/json.hpp>

#include "doppio/io/table.h"
#include "doppio/nnet/recognizer.h"
#include "support/tone-speech.h"
#include "tools/command-test.h"

namespace doppio::test {
namespace {

using testing::HasSubstr;

class Recognition : public CommandTestOnBoth<> {
 protected:
  static std::vector<std::string> Words() { return {"ab", "ba語", "é", "語éa", "b語"}; }

  void WriteCorpus(const std::string& dir, int32 count, int32 rate = 8000,
                   const std::vector<std::string>& words = Words()) const {
    std::string scp, text;
    for (int32 i = 0; i < count; ++i) {
      ToneSpeech speech(rate, 1000 * count + i);
      speech.SayAny(words, i == 1 ? 0 : 1 + i % 4);
      const std::string key = fmt::format("u{:02}", i);
      WriteWav(fmt::format("{}/{}.wav", dir, key), rate, speech.samples);
      scp += fmt::format("{0} {0}.wav\n", key);
      speech.said.key = key;
      text += FormatTranscripts({speech.said}, TranscriptFormat::kText);
    }
    WriteFile(dir + "/wav.scp", scp);
    WriteFile(dir + "/text", text);
  }

  static std::string Train(int32 epochs) {
    return fmt::format(
        "train {} --epochs={} --hidden-layers=2 --hidden-dim=48 --bottleneck-dim=12 ", Where(),
        epochs);
  }

  /// The stored model has learnt the language.
  std::string WithStoredModel(const std::string& command) const {
    if (!exists(Dir() / "stored")) fs::copy(Fixture("stored/3/finished"), Dir() / "stored");
    return command + Where() + "stored ";
  }

  double Wer(const std::string& arguments) const {
    const Outcome outcome = Run("eval --json" + Where() + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out)["wer"];
  }

  /// Expects the same words, each with its middle within the true one.
  static void ExpectTimes(const std::string& json, const Transcript& truth) {
    const auto words = nlohmann::json::parse(json)[0]["words"];
    ASSERT_EQ(words.size(), truth.words.size());
    for (size_t i = 0; i < words.size(); ++i) {
      const double start = words[i]["start"], end = words[i]["end"];
      ASSERT_EQ(words[i]["word"], truth.words[i].text) << i;
      ASSERT_THAT((start + end) / 2, testing::AllOf(testing::Gt(truth.words[i].start - 0.05),
                                                    testing::Lt(truth.words[i].end + 0.05)))
          << i;
    }
  }
};

TEST_P(Recognition, TrainsOnTranscriptsAndThenWritesThem) {
  WriteCorpus("train", 48);
  WriteCorpus("test", 10);
  WriteWav("train/short.wav", 8000, std::vector<float>(800, 1));
  WriteFile("train/wav.scp", Text("train/wav.scp") + "wordy short.wav\n");
  WriteFile("train/text", Text("train/text") + "wordy quite <i>long</i>\n");
  Expect(Train(40) + "--valid=test train exp", 0, "skipping 'wordy': its transcript is too long");
  EXPECT_THAT(Text("err"), HasSubstr("; valid WER "));
  EXPECT_EQ(Text("exp/labels.txt"), "0 <blank>\n1 <space>\n2 a\n3 b\n4 é\n5 語\n");
  EXPECT_THAT(Text("exp/metrics.jsonl"), HasSubstr("\"valid_wer\":"));
  EXPECT_THAT(Text("exp/report.html"), HasSubstr("<th>Words (WER)</th><td>0.00%"));
  EXPECT_EQ(Run("transcribe" + Where() + "exp test").out, Text("test/text"));
  EXPECT_EQ(Run("transcribe --beam=1" + Where() + "exp test").out, Text("test/text"));
}

TEST_P(Recognition, ABrokenRunResumesToTheSameBytes) {
  WriteCorpus("train", 12);
  WriteFile("train/text", "u00 <b>&\n" + Text("train/text").substr(Text("train/text").find('\n')));
  for (const char* optimizer : {"natural-gradient", "adamw"}) {
    const std::string train =
        Train(3) + "--shuffle-buffer=500 --frames-per-iteration=400 --minibatch-size=2 " +
        "--checkpoint-seconds=0 --optimizer=" + optimizer + " train ";
    Expect(train + "--restart exp", 0);
    const std::string whole = Text("exp/final.raw");
    fs::remove(Dir() / "exp/final.raw");
    fs::rename(Dir() / "exp/checkpoint.previous", Dir() / "exp/checkpoint");
    Expect(train + "--augmentation=0.5 exp", 1, "--augmentation was not given and is now 0.5");
    Expect(train + "--threads=1 exp", 0, "resuming after iteration 11 of 12");
    EXPECT_TRUE(Text("exp/final.raw") == whole);
    EXPECT_THAT(Text("exp/report.html"),
                testing::AllOf(HasSubstr("The worst utterances"), testing::Not(HasSubstr("<b>"))));
  }
}

#if DOPPIO_HAVE_MPI
TEST_P(Recognition, TwoRanksLearnIt) {
  WriteCorpus("train", 48);
  const Outcome outcome =
      Run(Train(50) + "train exp",
          "timeout 600 mpirun --allow-run-as-root --oversubscribe --bind-to none -n 2");
  ASSERT_THAT(outcome.err, HasSubstr("as one of 2 ranks"));
  EXPECT_LT(Wer("exp train"), 0.1);
}
#endif

TEST_P(Recognition, FineTuningKeepsTheModelsRateAndLearnsANewLetter) {
  WriteCorpus("more", 30, 16000, {"az", "zb", "ab"});
  fs::copy(Fixture("stored/3/finished"), Dir() / "stored");
  EXPECT_GT(Wer("--beam=1 stored more"), 0.4);
  Expect("train --epochs=30 --init-model=stored" + Where() + "more exp", 0, "at 8000 Hz");
  EXPECT_EQ(Text("exp/labels.txt"), Text("stored/labels.txt") + "6 z\n");
  EXPECT_EQ(Text("exp/cmvn.mat"), Text("stored/cmvn.mat"));
  EXPECT_LT(Wer("exp more"), 0.05);
  Expect("train --epochs=1 --restart --init-model=exp" + Where() + "more exp", 0, "backup-1");
}

TEST_P(Recognition, ACheckpointOfTheFirstRecognisersResumes) {
  fs::copy(Fixture("stored/3"), Dir(), fs::copy_options::recursive);
  Expect("train $(cat flags.txt)" + Where() + "data unfinished", 0,
         "resuming after iteration 2 of 3");
  const Nnet expected = ReadObject<Nnet>(Dir() / "resumed.raw");
  const CuMatrix<float> input(Random(30, 40));
  EXPECT_LT(RelativeError(ToHost(ReadObject<Nnet>(Dir() / "unfinished/final.raw").Compute(input)),
                          ToHost(expected.Compute(input))),
            1e-2);
}

TEST_P(Recognition, ALongQuietFileAtAnotherRateGetsItsWordsAndTimes) {
  ToneSpeech speech(22050, 5);
  for (int32 i = 0; i < 12; ++i) {
    speech.SayAny(Words(), i == 3 ? 80 : 5);
    speech.Pause(i % 3);
  }
  speech.Say("aéb");  // The language model has not seen it.
  std::vector<float> stereo;
  for (const float x : speech.samples) stereo.insert(stereo.end(), {0, x / 8});
  WriteWav("long/a talk.wav", speech.rate, stereo, 2);
  ExpectTimes(Run(WithStoredModel("transcribe --format=json") + "'long/a talk.wav'").out,
              speech.said);
  EXPECT_EQ(Run(WithStoredModel("transcribe") + "long").out, "a_talk " + speech.said.Text() + "\n");

  WriteFile("long/wav.scp", "t a talk.wav\n");
  speech.said.words[2].text = "\"" + speech.said.words[2].text + ",\"";
  speech.said.words.back().text = "AÉB?";
  WriteFile("long/text", "t " + speech.said.Text());
  ExpectTimes(Run(WithStoredModel("align --format=json") + "long").out, speech.said);
}

TEST_P(Recognition, TheLibraryTakesSamples) {
  const Classifier model = LoadClassifier(Fixture("stored/3/finished"));
  Recognizer recognizer(model);
  ToneSpeech speech(16000, 6);
  speech.Say("ab 語éa");
  const SubVector<float> samples(speech.samples.data(), static_cast<int32>(speech.samples.size()));
  EXPECT_EQ(recognizer.Transcribe(samples, SampleScale::kInt16, 16000).Text(), "ab 語éa");
  const Transcript aligned = recognizer.Align(samples, SampleScale::kInt16, 16000, "AB\n42");
  ASSERT_EQ(aligned.Text(), "AB 42");
  EXPECT_GT(aligned.words[1].start, speech.said.words[0].end);
  EXPECT_EQ(recognizer.Transcribe(samples.Range(0, 9), SampleScale::kInt16, 16000).Text(), "");
  EXPECT_EQ(recognizer.Transcribe(Vector<float>(80000), SampleScale::kUnit, 16000).Text(), "");
  EXPECT_ERROR(recognizer.Align(samples.Range(0, 900), SampleScale::kInt16, 16000, "ab ab"),
               "too long");
}

TEST_P(Recognition, AnArpaFileReplacesTheModelsOwn) {
  WriteCorpus("test", 4, 8000, {"ab"});
  WriteFile("lm", "\\data\\\nngram 1=2\n\\1-grams:\n0 BA\n-60 <unk>\n\\end\\\n");
  ASSERT_EQ(Run("--version", "gzip lm &&").status, 0);
  EXPECT_EQ(Run(WithStoredModel("transcribe") + "test/u00.wav").out, "u00 ab\n");
  EXPECT_THAT(Run(WithStoredModel("transcribe --lm=lm.gz") + "test/u00.wav").out,
              testing::MatchesRegex("u00( ba)*\n"));
  Expect(WithStoredModel("transcribe --lm=test/text") + "test", 1,
         "test/text: has no line \\data\\");
}

TEST_P(Recognition, EvalCountsEachKindOfError) {
  ToneSpeech speech(8000, 7);
  speech.Say("ab é b語");
  WriteWav("data/a.wav", 8000, speech.samples);
  WriteFile("data/wav.scp", "x a.wav\ny a.wav\nz a.wav\n");
  // As typed, and as spreadsheets save it.
  for (const char* text : {"x ab é b語 ab ab\ny \uFEFFab\u00A0 a,\u3000b語\nz\n",
                           "z,\r\ny,\"ab a, b語\"\r\nx,ab e\u0301 b語 ab ab\r\n",
                           "\xEF\xBB\xBFTranscript;File\nab é b語 ab ab;x\nab a, b語;y\n;z\n",
                           "id\ttext\nx\tab é b語 ab ab\n\ny\tab a, b語\nz\t\n"}) {
    WriteFile("data/text", text);
    EXPECT_EQ(
        Run(WithStoredModel("eval") + "data").out,
        "%WER 75.00 [ 6 / 8, 3 ins, 2 del, 1 sub ]\n%CER 71.43 [ 15 / 21, 7 ins, 7 del, 1 sub ]\n")
        << text << Text("err");
  }
  const auto json = nlohmann::json::parse(Run(WithStoredModel("eval --json") + "data").out);
  EXPECT_EQ(json["wer"], 0.75);
  EXPECT_EQ(json["cer"], 15.0 / 21);
  EXPECT_EQ(json["deletions"], 2);
  Expect(WithStoredModel("eval --predictions=data/text") + "data", 1, "data/text");
  WriteFile("data/text", "x\u00A0ab ab\ny ab\nz ab\n");
  Expect(WithStoredModel("eval") + "data", 1, "holds a no-break space");
  WriteFile("data/text", "x ab\n");
  Expect(WithStoredModel("eval") + "data", 1,
         "the utterance 'y' (data/wav.scp:2) has no transcript");
}

TEST_P(Recognition, WritesAFileForEachAndGoesOnPastABadOne) {
  WriteCorpus("data", 3);
  Expect(WithStoredModel("align --format=TextGrid") + "data", 1, "there are 3; give --output-dir");
  const std::string align = WithStoredModel("align --format=textgrid --output-dir=grids") + "data";
  Expect(align, 0);
  EXPECT_THAT(Text("grids/u02.TextGrid"), HasSubstr("intervals: size = "));
  Expect(align, 1, "grids/u00.TextGrid: is there already; give --overwrite");
  WriteFile("data/text", "u00 ab\nu01 ab ab ab ab ab ab\nu02 é\n");
  Expect(align + " --overwrite", 1,
         "data/wav.scp:2: cannot align 'u01': the transcript is too long");
  EXPECT_THAT(Text("grids/u02.TextGrid"), HasSubstr("intervals: size = 3"));

  fs::remove(Dir() / "data/wav.scp");
  WriteFile("data/deep/u00.WAV", Text("data/u00.wav"));
  WriteFile("data/u01.wav", Text("data/u01.wav").substr(0, 900));
  WriteFile("data/._u02.wav", "not audio");
  Expect(WithStoredModel("transcribe --format=srt --output-dir=srt") + "data", 1, "data/u01.wav: ");
  EXPECT_THAT(Text("srt/deep/u00.srt"), testing::AllOf(HasSubstr(" --> "), Text("srt/u00.srt")));
  EXPECT_FALSE(exists(Dir() / "srt/u01.srt"));
  EXPECT_THAT(Run(WithStoredModel("transcribe") + "data/u00.wav data/deep/u00.WAV").out,
              testing::MatchesRegex("data/u00.wav .*\ndata/deep/u00.WAV .*\n"));
  Expect(WithStoredModel("transcribe") + "nothing.wav", 1, "nothing.wav: no such file");
}

TEST_P(Recognition, AModelOfLabelsGivesTheLabelOfAFile) {
  fs::copy(Fixture("stored"), Dir(), fs::copy_options::recursive);
  for (const std::string model : {"1/tones-finished tones", "2/tones-finished tones"}) {
    Expect("eval --predictions=expected" + Where() + model, 0);
    EXPECT_EQ(Run("transcribe" + Where() + model).out, Text("expected"));
  }
  EXPECT_THAT(
      Text("expected"),
      HasSubstr(Run("transcribe" + Where() + "2/tones-finished tones/3.wav").out.substr(1)));
  Expect("transcribe" + Where() + "1/tones-finished tones/3.wav", 1, "normalised by speaker");
  Expect("transcribe" + Where() + "1/finished tones/3.wav", 1, "trained on a table of features");
  Expect("align" + Where() + "2/tones-finished tones", 1, "aligning needs one trained with CTC");
}

TEST_P(Recognition, OptionsOfTheOtherObjectiveAreRefused) {
  WriteCorpus("data", 3);
  Expect("train --lda data exp", 1, "--lda is not for CTC");
  Expect("train --feats=ark:x data exp", 1, "takes no table of features");
  Expect("train --objective=cross-entropy data exp", 1, "utt2label: no such file");
  WriteFile("data/utt2label", "u00 a\nu01 b\nu02 a\n");
  Expect("train --hidden-dim=9 data exp", 1, "--hidden-dim is only for CTC");
  Expect(Train(1) + "--objective=ctc data exp", 0);
  EXPECT_TRUE(exists(Dir() / "exp/lm.arpa"));
}

DOPPIO_RUN_ON_BOTH(Recognition);

}  // namespace
}  // namespace doppio::test
