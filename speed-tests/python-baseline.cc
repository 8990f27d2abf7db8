// The C++ side of python_overhead.py: for each name on standard input, prints a call's seconds. As
// in Python, each call allocates its result.

#include <fstream>
#include <iostream>
#include <map>

#include "base/check.h"
#include "doppio/feat/kaldi-features.h"
#include "doppio/feat/whisper-mel.h"
#include "doppio/io/table.h"
#include "doppio/metrics/visqol.h"
#include "doppio/nnet/online-preconditioner.h"
#include "doppio/similarity/sentence-similarity.h"
#include "doppio/similarity/sequence-distance.h"
#include "measure.h"
#include "similarity/generators.h"

namespace doppio::test {
namespace {

using Calls = std::map<std::string, std::function<void()>>;

template <class Array, class... Sizes>
std::shared_ptr<Array> Noise(Sizes... sizes) {
  const auto array = std::make_shared<Array>(sizes...);
  array->SetRandn();
  return array;
}

template <class Mat, class Vec>
void AddCallsOnArrays(const std::string& suffix, Calls* calls) {
  for (const int32 rows : {1, 512}) {
    (*calls)[fmt::format("group_pnorm {} x 3000{}", rows, suffix)] = [x = Noise<Mat>(rows, 3000)] {
      Mat(x->NumRows(), 300, kUndefined).GroupPnorm(*x, 2);
    };
  }
  const auto extract = [samples = Noise<Vec>(480000)](const FeatureExtractor& extractor) {
    return [=] {
      Mat features;
      extractor.Compute({*samples, SampleScale::kUnit}, &features);
    };
  };
  (*calls)["whisper_mel 30 s" + suffix] = extract(WhisperMel());
  (*calls)["fbank 30 s" + suffix] = extract(Fbank({{.dither = 0}, {.num_mel_bins = 80}}));
}

void AddDeviceCalls(Calls* calls) {
  (*calls)["precondition 512 x 1000"] =
      [x = Noise<CuMatrix<float>>(512, 1000),
       state = std::make_shared<OnlinePreconditioner>(OnlinePreconditioner::Options())] {
        CuMatrix<float> y(*x);
        state->Precondition(&y);
      };
  std::vector<std::vector<int32>> words(10000);
  for (int32 i = 0; i < 120000; ++i) words[i / 12].push_back(i * 7919 % 10000);
  (*calls)["sentence_similarity 10,000"] = [sentences = Sentences(words, std::vector(10000, 1.0)),
                                            s = Noise<CuMatrix<double>>(10000, 10000)] {
    CuMatrix<double> out(10000, 10000, kUndefined);
    SentenceSimilarity(sentences, WordTable::OfSimilarities(*s), &out);
  };
}

/// Python reads the sequences that this writes, and writes the rest.
void AddCallsOnFiles(Calls* calls) {
  for (const int32 count : {100000, 1000000}) {
    const std::vector<std::string> strings = GenerateSequences(count);
    std::ofstream out(std::to_string(count));
    for (const std::string& each : strings) out << each << '\n';
    (*calls)[fmt::format("seqdist {}", count)] = [=] { SequenceDistances(strings); };
  }
  const auto pair = ReadObject<Matrix<double>>("pair.ark:2");
  for (const size_t count : {1, 32}) {
    (*calls)[fmt::format("visqol {}", count)] = [=, visqol = Visqol()] {
      visqol.Score(std::vector<VisqolPair>(count, {pair.Row(0), pair.Row(1), 48000}));
    };
  }
  (*calls)["read_table 1,000"] = [] {
    for (SequentialTableReader<Matrix<float>> in("ark:feats.ark"); !in.Done();) in.Next();
  };
}

}  // namespace
}  // namespace doppio::test

int main() try {
  namespace test = doppio::test;
  doppio::CuDevice::Instantiate().SelectGpuId("optional");
  test::Calls calls;
  test::AddCallsOnArrays<doppio::Matrix<float>, doppio::Vector<float>>("", &calls);
  test::AddCallsOnArrays<doppio::CuMatrix<float>, doppio::CuVector<float>>(", GPU", &calls);
  test::AddDeviceCalls(&calls);
  test::AddCallsOnFiles(&calls);
  std::cout << "ready\n";
  // Reading flushes the output.
  for (std::string name; std::getline(std::cin, name);) {
    std::cout << test::MedianSeconds(calls.at(name)) << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "python-baseline: " << error.what() << '\n';
  return 1;
}
