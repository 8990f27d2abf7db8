#include "doppio/similarity/word-files.h"

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/input.h"
#include "doppio/io/npy.h"
#include "doppio/io/text-file.h"
#include "doppio/io/text-input.h"

namespace doppio::detail {
namespace {

/// Counts the next word of a file, and says whether it is kept.
bool Keep(const std::string& word, const WordSet& wanted, KeptWords* words) {
  const int64 place = words->total++;
  if (!wanted.contains(word) || !words->ids.emplace(word, words->places.size()).second)
    return false;
  words->places.push_back(place);
  return true;
}

size_t CountFields(std::string_view text) {
  const auto is_gap = [](char c) { return c == ' ' || c == '\t'; };
  size_t count = 1;
  for (size_t i = 1; i < text.size(); ++i)
    count += int{is_gap(text[i - 1])} & int{!is_gap(text[i])};
  return count;
}

bool IsWordHeader(std::string_view text) {
  return WordSet{"word", "words", "token", "term", "vocab", "vocabulary"}.contains(LowerCase(text));
}

constexpr std::string_view kCountSeparators = "\t;, ";

struct CountLine {
  CountLine(std::string_view line, char separator) {
    line = line.substr(0, line.find_last_not_of(kCountSeparators) + 1);
    const size_t gap = line.rfind(separator);
    if (gap == line.npos) return;
    const std::string_view field = Trim(line.substr(0, gap));
    const std::string_view digits = Unquoted(Trim(line.substr(gap + 1)));
    word = Unquoted(field);
    // The separator itself may be the word. Where it is a semicolon, 1.200 may be over a thousand.
    if (word.empty() || (word == field && word.size() > 1 && word.find(separator) != word.npos))
      return;
    if (separator == ';' && digits.find('.') != digits.npos) return;
    const std::optional<double> number = ParseNumber<double>(digits);
    if (number && *number >= 0 && std::isfinite(*number)) count = number;
  }

  std::string_view word;
  std::optional<double> count;
};

/// The one with which most lines make sense.
char CountSeparator(std::string_view head) {
  const std::vector<std::string_view> lines = Split(head.substr(0, 4096), "\r\n");
  return std::ranges::max(kCountSeparators, {}, [&](char separator) {
    return std::ranges::count_if(
        lines, [&](std::string_view line) { return CountLine(line, separator).count.has_value(); });
  });
}

/// What follows a tab, such as a count, is passed over; and so is a header that makes one too many.
void ReadVocabulary(const std::string& path, int64 size, const WordSet& wanted, KeptWords* words) {
  TextInput in(path);
  std::vector<Line> lines;
  for (std::string line; in.NextLine(&line);) {
    const std::string_view text = Trim(line);
    if (!text.empty()) lines.push_back({in.LineNumber(), std::string(Trim(Split(text, "\t")[0]))});
  }
  if (std::ssize(lines) == size + 1 && IsWordHeader(lines[0].text)) {
    lines.erase(lines.begin());
  }
  if (std::ssize(lines) != size) {
    Fail("{}: has {} words, but the similarities are of {}{}", in.Name(), lines.size(), size,
         lines.empty() ? "" : "; the first is " + Quote(lines[0].text));
  }
  std::unordered_map<std::string_view, int64> seen;
  for (const auto& [number, word] : lines) {
    if (const auto [other, is_new] = seen.emplace(word, number); !is_new) {
      Fail("{}: {} is on line {} too", PlaceOf(in.Name(), number), Quote(word), other->second);
    }
    Keep(word, wanted, words);
  }
}

template <class Real>
void ReadSquare(NpyReader* npy, const KeptWords& words, Matrix<Real>* out) {
  const auto kept = static_cast<int32>(words.places.size());
  out->Resize(kept, kept, kUndefined);
  int64 next = 0;
  for (int32 r = 0; r < kept; next = words.places[r++] + 1) {
    npy->Skip((words.places[r] - next) * words.total);
    const std::vector<double> row = npy->Read(words.total);
    Real* own = out->RowData(r);
    for (int32 c = 0; c < kept; ++c) own[c] = static_cast<Real>(row[words.places[c]]);
  }
  if (npy->IsFortranOrder()) out->Transpose();
}

}  // namespace

Matrix<double> ReadWordVectors(const std::string& path, const WordSet& wanted, KeptWords* words) {
  TextInput in(path);
  std::vector<double> values;
  std::optional<int64> promised;
  size_t dim = 0;
  for (std::string line; in.NextLine(&line);) {
    const std::string_view text = Trim(line);
    if (text.empty()) continue;
    const size_t numbers = CountFields(text) - 1;
    if (dim == 0 && numbers == 1) {
      const std::vector<std::string_view> header = Split(text);
      const auto count = ParseNumber<uint32>(header[0]), size = ParseNumber<uint32>(header[1]);
      if (count && size && *size > 0) {
        promised = count;
        dim = *size;
        continue;
      }
    }
    if (dim == 0) dim = numbers;
    // Some of GloVe's words have spaces in them, and so are in no sentence.
    const bool has_spaces = dim > 0 && numbers > dim && !ParseNumber<double>(Split(text)[1]);
    if (numbers == 0 || (numbers != dim && !has_spaces)) {
      Fail(
          "{}: expected a word and {} numbers with spaces between, but found {} after the word: {}",
          in.Place(), dim == 0 ? "its" : std::to_string(dim), numbers, Quote(text));
    }
    const size_t word_end = has_spaces ? 0 : text.find_first_of(" \t");
    const bool is_kept = Keep(std::string(text.substr(0, word_end)), wanted, words);
    if (!is_kept && words->total > 1) continue;  // The first line shows whether these are vectors.
    for (const std::string_view field : Split(text.substr(word_end), " \t")) {
      const std::optional<double> value = ParseNumber<double>(field);
      if (!value)
        Fail("{}: expected a number but found {} in {}", in.Place(), Quote(field), Quote(text));
      if (is_kept) values.push_back(*value);
    }
  }
  if (promised && *promised != words->total) {
    Fail("{}: the header promises {} words, but {} follow", in.Name(), *promised, words->total);
  }
  if (words->total == 0) Fail("{}: has no word vectors", in.Name());
  if (values.empty()) return {};
  return Matrix<double>(SubMatrix<double>(values.data(), words->places.size(), dim, dim));
}

void ReadWordSimilarities(const std::string& path, const std::string& vocabulary,
                          const WordSet& wanted, KeptWords* words, Matrix<float>* floats,
                          Matrix<double>* doubles) {
  Input input(FileOrStandard(path));
  NpyReader npy = WithPlace(input.Name(), [&] { return NpyReader(&input.Stream()); });
  const std::vector<int64>& shape = npy.Shape();
  if (shape.size() != 2 || shape[0] != shape[1]) {
    Fail("{}: its shape is {}, but word similarities are square", input.Name(),
         npy.DescribeShape());
  }
  ReadVocabulary(vocabulary, shape[0], wanted, words);
  WithPlace(input.Name(), [&] {
    npy.IsFloat() ? ReadSquare(&npy, *words, floats) : ReadSquare(&npy, *words, doubles);
  });
}

std::vector<double> ReadWordWeights(const std::string& path, const KeptWords& words) {
  Input input(FileOrStandard(path));
  return WithPlace(input.Name(), [&] {
    NpyReader npy(&input.Stream());
    std::vector<int64> sides = npy.Shape();
    std::erase(sides, 1);
    if (sides.size() > 1 || (sides.empty() ? 1 : sides[0]) != words.total) {
      Fail("its shape is {}, but there are {} words", npy.DescribeShape(), words.total);
    }
    const std::vector<double> all = npy.Read(words.total);
    std::vector<double> weights;
    weights.reserve(words.places.size());
    for (const int64 place : words.places) weights.push_back(all[place]);
    return weights;
  });
}

std::vector<double> ReadWordCounts(const std::string& path, const KeptWords& words, double* total) {
  constexpr int64 kMostHeaderLines = 20;
  TextInput in(path);
  const char separator = CountSeparator(in.Head());
  std::vector<double> counts(words.places.size());
  bool has_begun = false;
  *total = 0;
  for (std::string line; in.NextLine(&line);) {
    if (line.find_first_not_of(kCountSeparators) == line.npos) continue;
    const CountLine parts(line, separator);
    if (!parts.count) {
      const std::string first(Unquoted(Trim(line.substr(0, line.find(separator)))));
      const bool may_be_header = !words.ids.contains(first) || IsWordHeader(first);
      if (!has_begun && may_be_header && in.LineNumber() <= kMostHeaderLines) continue;
      Fail("{}: expected a word and then its count, in plain digits, but found {}", in.Place(),
           Quote(line));
    }
    has_begun = true;
    *total += *parts.count;
    const auto id = words.ids.find(std::string(parts.word));
    if (id != words.ids.end()) counts[id->second] += *parts.count;
  }
  if (*total == 0) Fail("{}: has no line of just a word and then its count", in.Name());
  return counts;
}

}  // namespace doppio::detail
