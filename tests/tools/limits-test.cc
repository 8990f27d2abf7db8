// Absurd sizes are refused within a second of processor time, and 4 GB of address space.

#include "io/audio/wav-header.h"
#include "io/numpy/npy.h"
#include "tools/samples.h"

namespace doppio::test {
namespace {

class Limits : public WithSamples {
 protected:
  void ExpectRefusal(const std::string& arguments, const std::string& cause,
                     const std::string& source = "") const {
#ifdef DOPPIO_SANITIZED
    const std::string caps;  // A sanitizer maps terabytes.
#else
    const std::string caps = "ulimit -v 3906250 && ulimit -t 1 && export OMP_NUM_THREADS=1 && ";
#endif
    const Outcome outcome = Run(arguments, caps + source);
    EXPECT_THAT(outcome.status, testing::AnyOf(1, 255)) << arguments;
    EXPECT_THAT(outcome.err, testing::ContainsRegex(cause)) << arguments;
  }

  /// The arguments name the input as /dev/stdin, which is first a file and then a pipe.
  void ExpectRefusalOf(const std::string& bytes, const std::string& arguments,
                       const std::string& cause = "end too early|more than this machine's") const {
    WriteFile("in", bytes);
    ExpectRefusal(arguments + " <in", "/dev/stdin.*(" + cause + ")");
    ExpectRefusal(arguments, "/dev/stdin.*(" + cause + ")", "cat in |");
  }

  static std::string Bare(uint32 value) { return {reinterpret_cast<const char*>(&value), 4}; }
  static std::string Marked(uint32 value) { return '\4' + Bare(value); }
  static std::string Entry(const std::string& object) { return std::string("k \0B", 4) + object; }
};

TEST_F(Limits, OfArchives) {
  for (const uint32 side : {40000U, 0x7FFFFFFFU}) {
    for (const char* token : {"FM ", "DM "}) {
      ExpectRefusalOf(Entry(token + Marked(side) + Marked(side)),
                      "copy-feats ark:/dev/stdin ark:x");
    }
    for (const char* token : {"CM ", "CM2 ", "CM3 "}) {
      ExpectRefusalOf(Entry(token + Bare(0) + Bare(0) + Bare(side) + Bare(side)),
                      "copy-feats ark:/dev/stdin ark:x");
    }
  }
  const std::string most = Marked(0x7FFFFFFF);
  ExpectRefusalOf(Entry("DV " + most), "copy-vector ark:/dev/stdin ark:x");
  ExpectRefusalOf(Entry("SM " + most + "SV " + most + most), "feat-to-len ark:/dev/stdin");
  ExpectRefusalOf(Entry(most), "copy-int-vector ark:/dev/stdin ark:x");
  ExpectRefusalOf(Entry(most + most), "copy-post ark:/dev/stdin ark:x");
  ExpectRefusalOf(std::string("\x7F\xFF\xFF\xFF\0\0\0\0\x7F\xFC\0\6", 12),
                  "copy-feats --htk-in /dev/stdin x");
  ExpectRefusalOf("\x7F\xFF\xFF\xF5", "copy-feats --sphinx-in /dev/stdin x");
}

TEST_F(Limits, OfAudio) {
  const std::string wav = detail::WavHeader::Plain(16000, 1, true).Bytes(0xFFF00000) + "1234";
  ExpectRefusalOf("k " + wav, "compute-mfcc-feats ark:/dev/stdin ark:x", "is cut short");
  ExpectRefusalOf(detail::WavHeader::Plain(16000, 30000, true).Bytes(60000),
                  "whisper-mel /dev/stdin x", "channels");
  ExpectRefusalOf("RIFF1234WAVEfmt " + Bare(0x7FFFFFFF), "whisper-mel /dev/stdin x",
                  "claims 2147483647 bytes");
  // FLAC's first block, with 16 kHz, one channel, 16 bits, and then the number of samples.
  const std::string flac("fLaC\x80\0\0\x22\x10\0\x10\0\0\0\0\0\0\0\x03\xE8\0\xF0", 22);
  for (const char* samples : {"\x0F\xFF\xFF\xFF", "\xFF\xFF\xFF\xFF"}) {
    WriteFile("long.flac", flac + samples + std::string(16, '\0'));
    ExpectRefusal("whisper-mel long.flac x", "long.flac: .*samples");
    ExpectRefusal(std::string(kScore) + "--reference_file=long.flac --degraded_file=long.flac",
                  "long.flac: .*samples");
  }
  WriteFile("slow.wav",
            detail::WavHeader::Plain(1, 1, true).Bytes(200000) + std::string(200000, 'x'));
  ExpectRefusal("whisper-mel slow.wav x", "slow.wav: .*1 Hz");
  ExpectRefusal(
      std::string(kScore) + "--resample --reference_file=slow.wav --degraded_file=slow.wav",
      "slow.wav: .*(samples|Hz)");
  WriteFile("slow.scp", "k slow.wav\n");
  ExpectRefusal("compute-mfcc-feats --allow-upsample scp:slow.scp ark:x", "'k': .*1 Hz");
}

TEST_F(Limits, OfNets) {
  const std::string info = "raw-nnet-info /dev/stdin", init = "nnet-init /dev/stdin x";
  const std::string start = "<Nnet> <NumComponents> 1 <Components> ";
  ExpectRefusalOf("<Nnet> <NumComponents> 2000000000 ", info, "from 1 to 1000");
  ExpectRefusalOf(start + "<SumGroupComponent> <Sizes> [ 2000000000 ] ", info, "a size is");
  ExpectRefusalOf(
      start + "<SpliceComponent> <InputDim> 9 <LeftContext> 2000000000 <RightContext> 0 ", info,
      "left-context");
  ExpectRefusalOf("AffineComponent input-dim=30000 output-dim=30000", init, "number of weights");
  std::string layers;
  for (int i = 0; i < 100; ++i) layers += "AffineComponent input-dim=16000 output-dim=16000\n";
  ExpectRefusalOf(layers, init, ":9: the number of the net's parameters");
  ExpectRefusal(std::string("train --use-gpu=no --hidden-layers=100 --pnorm-input-dim=16000 "
                            "--pnorm-output-dim=16000 x") +
                    kTables,
                "the net's parameters");
  WriteFile("classes.ark", "a 0 2000000000\nb 0 1 1\n");
  ExpectRefusal(std::string("train --use-gpu=no x") + kTables, "the class 2000000000");
}

TEST_F(Limits, OfWords) {
  WriteFile("vocab.txt", "the\ncat\n");
  const std::string wordsim = "sentsim sentences.txt x.npy --vocab=vocab.txt --wordsim=/dev/stdin";
  WriteFile("in", detail::NpyPreamble("<f8", {2000000000, 2000000000}));
  ExpectRefusal(wordsim + " <in", "only 0 bytes follow");
  ExpectRefusal(wordsim, "has 2 words, but the similarities are of 2000000000", "cat in |");
  ExpectRefusalOf(std::string("\x93NUMPY\2\0", 8) + Bare(0xFFFFFFFF), wordsim,
                  "claims 4294967295 bytes");
  ExpectRefusalOf("4000000000 4000000000\nthe 1\n",
                  "sentsim sentences.txt x.npy --vectors=/dev/stdin", "4000000000 numbers");
}

TEST_F(Limits, OfEndlessText) {
  const std::string endless = "tr '\\0' x </dev/zero |";
  for (const char* arguments :
       {"seqdist - x.npz", "sentsim --vectors=words.vec - x.npy", "nnet-init - x",
        "compute-mfcc-feats scp:- ark:x", "copy-feats --config=/dev/stdin x y",
        "extract-segments scp:wav.scp - ark:x",
        "visqol --similarity_to_quality_model=/dev/stdin --batch_input_csv=pairs.csv"}) {
    ExpectRefusal(arguments, ":1: the (line|row) is longer than", endless);
  }
  ExpectRefusal("copy-feats ark:- ark:x", "expected a key", endless);
  ExpectRefusal("raw-nnet-info -", "expected <Nnet>", endless);
}

}  // namespace
}  // namespace doppio::test
