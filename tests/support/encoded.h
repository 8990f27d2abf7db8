/// Audio and packed files, as other programs write them.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "doppio/base/random.h"
#include "support/testing.h"

namespace doppio::test {

/// A rising tone in noise, in whole numbers.
inline std::vector<float> Sweep(size_t count) {
  std::vector<float> samples(count);
  for (size_t n = 0; n < count; ++n) {
    const auto [noise, unused] = detail::RandomStream{7, 0}.At(n);
    samples[n] = std::rint(9000 * std::sin(0.05 * n + 2e-6 * n * n)) + noise % 1000;
  }
  return samples;
}

/// What a shell command prints, when it runs in `dir`.
inline std::string OutputOf(const fs::path& dir, const std::string& command) {
  setenv("TEST_DIR", dir.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor): the commands are the tests' own.
  EXPECT_EQ(std::system(fmt::format(R"(cd "$TEST_DIR" && ({}) >printed)", command).c_str()), 0)
      << command;
  return ReadFile(dir / "printed");
}

/// The file that ffmpeg makes of `wav`. If the options end in "-" it writes into a pipe, and so
/// cannot go back to fill in the lengths.
inline std::string Encoded(const fs::path& wav, const std::string& options) {
  return OutputOf(wav.parent_path(),
                  fmt::format("ffmpeg -nostdin -v error -y -i {} -fflags +bitexact {} {}",
                              wav.filename().string(), options,
                              options.ends_with(" -") ? "| cat" : "encoded && cat encoded"));
}

inline std::string Gzipped(const fs::path& file) {
  return OutputOf(file.parent_path(), "gzip <" + file.filename().string());
}

/// SPHERE at 16 kHz with shorten, which ffmpeg cannot write: the Rice codes of the differences.
/// The samples must fill blocks of 256.
inline std::string Shortened(const std::vector<float>& samples) {
  std::vector<bool> bits;
  const auto put = [&](uint32 value, int low_bits) {
    bits.resize(bits.size() + (value >> low_bits));
    bits.push_back(true);
    for (int bit = low_bits - 1; bit >= 0; --bit) bits.push_back((value >> bit & 1) != 0);
  };
  // The type, the channels, the block's size, and no prediction, means or skipped bytes.
  for (const uint32 field : {5, 1, 256, 0, 0, 0}) put(9, 2), put(field, 9);
  constexpr uint32 kDifferences = 1, kQuit = 4, kLowBits = 10;
  for (size_t n = 0; n < samples.size(); ++n) {
    if (n % 256 == 0) put(kDifferences, 2), put(kLowBits, 3);
    const auto step = static_cast<int32>(samples[n] - (n == 0 ? 0 : samples[n - 1]));
    put(step < 0 ? -2 * step - 1 : 2 * step, kLowBits + 1);
  }
  put(kQuit, 2);
  bits.resize(detail::RoundUp(std::ssize(bits), 32));
  std::string file = fmt::format(
      "{:1024}ajkg\2",
      fmt::format("NIST_1A\n   1024\nsample_count -i {}\nsample_rate -i 16000\nchannel_count -i 1\n"
                  "sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
                  "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n",
                  samples.size()));
  for (size_t i = 0; i < bits.size(); ++i) {
    if (i % 8 == 0) file += '\0';
    file.back() = static_cast<char>(file.back() << 1 | int{bits[i]});
  }
  return file;
}

}  // namespace doppio::test
