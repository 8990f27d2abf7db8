/// A language that a tiny net learns in seconds: each letter is a tone, and each word has a pause
/// after it.
#pragma once

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "base/text.h"
#include "doppio/base/types.h"
#include "doppio/nnet/transcript.h"

namespace doppio::test {

struct ToneSpeech {
  explicit ToneSpeech(int32 sample_rate, uint32 seed) : rate(sample_rate), random_(seed) {
    Pause(0.2);
  }

  void Pause(double seconds) { Sound(0, seconds); }

  void Say(const std::string& text) {
    static const std::vector<std::string> kLetters = {"a", "b", "é", "語", "z"};
    for (const std::string_view word : detail::Split(text)) {
      const double start = Seconds();
      for (const std::string_view letter : detail::Characters(word)) {
        const auto number =
            static_cast<double>(std::ranges::find(kLetters, letter) - kLetters.begin());
        Sound(300 * std::pow(1.7, number), 0.1 + 0.01 * static_cast<double>(random_() % 4));
      }
      said.words.push_back({std::string(word), start, Seconds()});
      Pause(0.12 + 0.03 * static_cast<double>(random_() % 6));
    }
  }

  void SayAny(const std::vector<std::string>& words, int32 count) {
    while (count-- > 0) Say(words[random_() % words.size()]);
  }

  double Seconds() const { return static_cast<double>(samples.size()) / rate; }

  int32 rate;
  std::vector<float> samples;  ///< full scale is 32768
  Transcript said;

 private:
  void Sound(double hertz, double seconds) {
    for (int32 n = 0; n < seconds * rate; ++n) {
      const double noise = static_cast<double>(random_() % 61) - 30;
      samples.push_back(static_cast<float>(noise + 6000 * std::sin(2 * M_PI * hertz * n / rate)));
    }
  }

  std::mt19937 random_;
};

}  // namespace doppio::test
