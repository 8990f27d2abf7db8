/// A fixture with a small valid input for every command.
#pragma once

#include "doppio/base/rand.h"
#include "tools/command-test.h"

namespace doppio::test {

/// Has a small input of each kind, in its folder.
class WithSamples : public CommandTest {
 protected:
  WithSamples() {
    for (const char* name : {"a", "b"}) {
      std::vector<float> samples(16000);
      for (size_t n = 0; n < samples.size(); ++n) {
        samples[n] = 9000 * std::sin(1e-7 * n * n) * std::sin(4e-5 * n * n) + 200 * RandGauss();
      }
      WriteWav(fmt::format("{} é.wav", name), 16000, samples);
    }
    WriteFile("wav.scp", "a a é.wav\nb b é.wav\n");
    WriteFile("segments", "a1 a 0 0.5\nb1 b 0.25 -1\n");
    WriteFile("pairs.csv", "reference,degraded\na é.wav,b é.wav\nb é.wav,a é.wav\n");
    WriteFile("feats.ark", "a [\n 1 2\n 3 5 ]\nb [\n 0 1\n 4 2\n 2 2 ]\n");
    WriteFile("classes.ark", "a 0 1\nb 0 1 1\n");
    WriteFile("vectors.ark", "a [ 1 2 ]\nb [ 3 ]\n");
    WriteFile("posteriors.ark", "a [ 0 1 ] [ 1 0.5 0 0.5 ]\n");
    WriteFile("stats.mat", "[\n 10 12 5\n 30 38 0 ]\n");
    WriteFile("net.config", "AffineComponent input-dim=2 output-dim=2\nSoftmaxComponent dim=2\n");
    WriteFile("graph.config", "input-node name=input dim=2\noutput-node name=output input=input\n");
    WriteFile("graph.raw", "<Nnet3> \n" + Text("graph.config") + "\n<NumComponents> 0 \n</Nnet3> ");
    WriteFile("graph.mdl", ReadFile(Fixture("stored/1/hmm.txt")) + Text("graph.raw") +
                               "<LeftContext> 0 <RightContext> 0 <Priors> [ ]\n");
    WriteFile("sequences.tsv", "id\tjunction_aa\n1\tCASSL\n2\tCASSF\n3\tCATS\n");
    WriteFile("sentences.txt", "the cat\na dog\nthe dog\n");
    WriteFile("words.vec", "the 1 0\ncat 0.5 1\ndog 1 1\n");
    fs::copy(Fixture("stored/1/finished"), Dir() / "model");
    fs::copy(Fixture("stored/3/finished"), Dir() / "recognizer");
  }

  /// For Run's environment: see mishap.cc.
  static std::string Mishap(const std::string& words, int at = 0) {
    const fs::path module = fs::read_symlink("/proc/self/exe").replace_filename("libmishap.so");
    return fmt::format("LD_PRELOAD='{}' MISHAP='{}' {}", module.string(), words,
                       at > 0 ? fmt::format("MISHAP_AT={}", at) : "");
  }

  static constexpr const char* kScore = "visqol --use_speech_mode --nouse_lattice_model ";
  static constexpr const char* kTables = " --feats=ark:feats.ark --targets=ark:classes.ark ";
};

}  // namespace doppio::test
