/// The benchmarks' inputs, which the tests use too.
#pragma once

#include <algorithm>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/text.h"
#include "doppio/matrix/matrix.h"
#include "doppio/similarity/sequence-distance.h"
#include "support/split-mix.h"

namespace doppio::test {

/// Distinct strings like the CDR3s of T-cell receptors' beta chains.
inline std::vector<std::string> GenerateSequences(size_t n) {
  const auto table = [](std::string_view text) {  // X*3 is three of X.
    std::vector<std::string> entries;
    for (const std::string_view word : detail::Split(text)) {
      const auto parts = detail::Split(word, "*");
      entries.insert(entries.end(), parts.size() > 1 ? detail::ToNumber<int32>(parts[1]) : 1,
                     std::string(parts[0]));
    }
    return entries;
  };
  const auto heads = table(
      "CASSL*6 CASSP*3 CASSQ*2 CASSY*2 CASSS CASSE CASSF CASSV CASS*5 CASR*2 CAS*2 CSAR CSA CATS "
      "CAIS CAWS CSV");
  const auto tails = table(
      "SYEQYF*5 SYNEQFF*4 STDTQYF*4 NTEAFF*4 NTGELFF*3 QETQYF*3 NYGYTF*2 SNQPQHF*2 TNEKLFF "
      "SYNSPLHF SGNTIYF SGANVLTF AKNIQYF");
  const auto middles = table("G*16 S*6 R*6 A*5 T*5 L*4 P*3 D*3 V*3 Q*2 E*2 N*2 F Y I W K M H");
  SplitMix random{1};
  std::vector<std::string> list;
  list.reserve(n);
  std::unordered_set<std::string_view> held(n);
  while (list.size() < n) {
    std::string s;
    if (random.Below(16) == 0 && !list.empty()) {
      s = list[random.Below(list.size())];
      for (int64 k = 1 + random.Below(3); k > 0; --k) {
        const int64 position = 3 + random.Below(s.size() - 5);
        s[position] = middles[random.Below(64)][0];
      }
    } else {
      int64 length = 11 + random.Below(4);
      length += random.Below(4);
      length += random.Below(2);
      if (random.Below(32) == 0) length += random.Below(7);
      s = heads[random.Below(32)];
      const std::string& tail = tails[random.Below(32)];
      const int64 k = std::min(std::ssize(tail) - random.Below(3), length - std::ssize(s) - 3);
      while (std::ssize(s) < length - k) s += middles[random.Below(64)];
      s += tail.substr(tail.size() - k);
    }
    if (!held.contains(s)) held.insert(list.emplace_back(std::move(s)));
  }
  return list;
}

/// The sum of (row + 1) (column + 1) value.
inline uint64 ChecksumOf(const SparseDistances& d) {
  const int64* starts = d.RowStarts();
  const int32* columns = d.Columns();
  const uint16* values = d.Values();
  uint64 sum = 0;
  for (uint64 r = 0; r < static_cast<uint64>(d.NumRows()); ++r) {
    for (int64 at = starts[r]; at < starts[r + 1]; ++at) {
      sum += (r + 1) * (columns[at] + 1) * values[at];
    }
  }
  return sum;
}

/// Sentences whose words follow Zipf's law, with S = E E^T.
struct GeneratedSentences {
  GeneratedSentences(int32 n, int32 words) : vectors(words, 64), similarities(words, words) {
    SplitMix random{2};
    for (int32 u = 0; u < words; ++u) {
      for (int32 d = 0; d < 64; ++d)
        vectors(u, d) = static_cast<float>(random.Below(255) - 127) / 512;
    }
    similarities.AddMatMat(1, vectors, kNoTrans, vectors, kTrans, 0);
    const auto count = [](int32 u) { return (int64{1} << 32) / (u + 2); };
    std::vector<int64> ends(words);
    for (int32 u = 0; u < words; ++u) ends[u] = (u > 0 ? ends[u - 1] : 0) + count(u);
    for (int32 u = 0; u < words; ++u) {
      weights.push_back(static_cast<float>(0.001 / (0.001 + 1.0 * count(u) / ends.back())));
    }
    ids.resize(n);
    for (std::vector<int32>& sentence : ids) {
      int64 length = 3 + random.Below(6);
      length += random.Below(7);
      if (random.Below(4) == 0) length += random.Below(24);
      while (std::ssize(sentence) < length) {
        sentence.push_back(std::ranges::upper_bound(ends, random.Below(ends.back())) -
                           ends.begin());
      }
    }
  }

  Matrix<float> vectors;
  Matrix<float> similarities;
  std::vector<double> weights;
  std::vector<std::vector<int32>> ids;
};

}  // namespace doppio::test
