#include "nnet/decode/alphabet.h"

#include <set>

#include "base/check.h"
#include "base/text.h"

namespace doppio::detail {
namespace {

constexpr const char* kBlankLabel = "<blank>";
constexpr const char* kSpaceLabel = "<space>";

}  // namespace

std::vector<std::string> Alphabet::Extended(std::vector<std::string> labels,
                                            const std::vector<std::string>& texts) {
  if (labels.empty()) labels = {kBlankLabel, kSpaceLabel};
  std::set<std::string_view> further;
  for (const std::string& text : texts) {
    for (const std::string_view character : Characters(text)) further.insert(character);
  }
  further.erase(" ");
  for (const std::string& label : labels) further.erase(label);
  labels.insert(labels.end(), further.begin(), further.end());
  return labels;
}

void Alphabet::Check(const std::vector<std::string>& labels) {
  if (labels.size() <= kFirstLetter || labels[kBlank] != kBlankLabel ||
      labels[kSpace] != kSpaceLabel) {
    Fail("a recogniser's labels must be {}, {} and then characters", kBlankLabel, kSpaceLabel);
  }
}

Alphabet::Alphabet(const std::vector<std::string>& labels)
    : size_(static_cast<int32>(labels.size())) {
  Check(labels);
  for (int32 token = kFirstLetter; token < size_; ++token) {
    tokens_.emplace(labels[token], token);
    by_lower_case_.emplace(NormalizedLowerCase(labels[token]), token);
  }
}

std::optional<int32> Alphabet::Find(std::string_view character) const {
  if (const auto own = tokens_.find(std::string(character)); own != tokens_.end()) {
    return own->second;
  }
  const auto other = by_lower_case_.find(NormalizedLowerCase(character));
  return other == by_lower_case_.end() ? std::nullopt : std::optional(other->second);
}

std::optional<std::vector<int32>> Alphabet::Spell(std::string_view word) const {
  std::vector<int32> tokens;
  for (const std::string_view character : Characters(word)) {
    const std::optional<int32> token = Find(character);
    if (!token) return std::nullopt;
    tokens.push_back(*token);
  }
  return tokens;
}

std::vector<int32> Alphabet::SpellText(std::string_view text) const {
  std::vector<int32> tokens;
  for (const std::string_view word : Split(text)) {
    const std::vector<int32> letters = Spell(word).value();
    tokens.insert(tokens.end(), letters.begin(), letters.end());
    tokens.push_back(kSpace);
  }
  return tokens;
}

}  // namespace doppio::detail
