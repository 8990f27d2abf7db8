#include "doppio/similarity/sequence-list.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/check.h"
#include "base/text.h"
#include "doppio/matrix/matrix-common.h"

namespace doppio {
namespace {

/// The bits that any of the bytes has.
uint8 BitsOf(std::string_view text) {
  uint64 all = 0, word = 0;
  if (text.size() < sizeof(word)) {
    for (const uint8 c : text) all |= c;
    return all;
  }
  for (size_t at = 0; at < text.size(); at += sizeof(word)) {
    std::memcpy(&word, &text[std::min(at, text.size() - sizeof(word))], sizeof(word));
    all |= word;
  }
  for (const int shift : {32, 16, 8}) all |= all >> shift;
  return all;
}

}  // namespace

SequenceList::SequenceList(const std::vector<std::string>& strings) {
  size_t letters = 0;
  for (const std::string& each : strings) letters += each.size();
  Reserve(strings.size(), letters);
  try {
    for (const std::string& each : strings) Add(each);
  } catch (Error& error) {
    detail::Rethrow(error, "SequenceList: string {}: {}", Size(), error.what());
  }
}

void SequenceList::Reserve(size_t sequences, size_t letters) {
  letters_.reserve(letters);
  ends_.reserve(sequences);
}

void SequenceList::Add(std::string_view letters) {
  if (Size() == kMaxSize) detail::Fail("there are over {} sequences", kMaxSize);
  if (letters.size() > kMaxLength) {
    detail::Fail("the sequence has {} letters, but the limit is {}", letters.size(), kMaxLength);
  }
  if (BitsOf(letters) > 127)
    detail::Fail("{} has a character that is not ASCII", detail::Quote(letters));
  letters_.append(letters);
  ends_.push_back(letters_.size());
  missing_.push_back(false);
}

void SequenceList::AddMissing() {
  Add("");
  missing_.back() = true;
}

bool SequenceList::MeansMissing(std::string_view text) {
  // The words that mean a missing value, as BareName gives them. A dash or a question mark leaves
  // nothing.
  constexpr std::string_view kWords[] = {
      "",           "0",           "na",        "nan",           "none",
      "null",       "nil",         "missing",   "unknown",       "undefined",
      "unresolved", "partial",     "noncoding", "nonproductive", "unproductive",
      "false",      "frameshift",  "ambiguous", "invalid",       "empty",
      "unassigned", "undetermined"};
  if (text.starts_with('#')) return true;  // A spreadsheet's error.
  if (BitsOf(text) > 127) return text == "–" || text == "—";
  const std::string name = detail::BareName(text);
  // Words such as out_of_frame, "no CDR3" and region_not_covered. No amino acid has the letter O.
  if (text.find_first_of("_- ") != text.npos && name.find('o') != name.npos) return true;
  return std::ranges::count(kWords, name) > 0;
}

void SequenceList::AddTidied(std::string_view text) {
  constexpr uint8 kLowerCaseBit = 'a' - 'A';
  // Receptors start with C, and nucleotides with these, but no word for a missing value does.
  const bool starts_well =
      !text.empty() && (text[0] == 'C' || text[0] == 'A' || text[0] == 'G' || text[0] == 'T');
  if (starts_well && text.back() > ' ' && (BitsOf(text) & kLowerCaseBit) == 0) return Add(text);
  text = detail::Trim(text);
  if (MeansMissing(text)) return AddMissing();
  Add(text);
  for (char& c : std::span(letters_).last(text.size()))
    c = c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
}

SequenceList SequenceList::Range(int32 first, int32 count) const {
  detail::CheckRange("Range", "sequences", first, count, Size());
  SequenceList part;
  for (int32 i = first; i < first + count; ++i) {
    IsMissing(i) ? part.AddMissing() : part.Add((*this)[i]);
  }
  return part;
}

}  // namespace doppio
