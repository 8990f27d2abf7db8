#include "similarity/sentences/word-files.h"

#include <cmath>

#include "base/check.h"
#include "base/text.h"
#include "doppio/base/log.h"
#include "io/numpy/npy.h"
#include "io/text/delimited.h"

namespace doppio::detail {
namespace {

/// Counts the next word of a file, and says whether it is kept.
bool Keep(std::string_view spelling, const WordSet& wanted, KeptWords* words) {
  const std::string word = Normalized(spelling);
  const int64 index = words->total++;
  if (!wanted.contains(word) || !words->ids.emplace(word, words->indexes.size()).second)
    return false;
  words->indexes.push_back(index);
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

/// Where a table has its words and their counts.
struct CountColumns {
  /// If the row is a header that names both.
  static std::optional<CountColumns> NamedIn(const Row& row) {
    const auto word = std::ranges::find_if(row.fields, IsWordHeader);
    const auto count = std::ranges::find_if(row.fields, [](const std::string& field) {
      return WordSet{"count", "counts", "freq", "frequency", "n"}.contains(LowerCase(field));
    });
    if (word == row.fields.end() || count == row.fields.end()) return std::nullopt;
    return CountColumns{size_t(word - row.fields.begin()), size_t(count - row.fields.begin()),
                        row.fields.size()};
  }

  size_t word = 0;
  size_t count = 1;
  size_t width = 2;
};

bool EndsInCount(const Row& row) {
  return row.Width() > 1 && row.fields[row.Width() - 1].find_first_of("0123456789") == 0;
}

/// Such as 52.000, which is 52 in some countries and 52,000 in others.
bool MayHaveThousandsPoint(std::string_view number) {
  const size_t point = number.find('.');
  return point >= 1 && point <= 3 && number.size() == point + 4 && number[0] != '0' &&
         number.find_first_of("eE") == number.npos;
}

/// The counts of word2vec's first line, if it is one.
struct VectorsHeader {
  static std::optional<VectorsHeader> From(std::string_view line) {
    const std::vector<std::string_view> fields = Split(line);
    if (fields.size() != 2) return std::nullopt;
    const auto words = ParseNumber<uint32>(fields[0]), dim = ParseNumber<uint32>(fields[1]);
    if (!words || !dim || *dim == 0) return std::nullopt;
    return VectorsHeader{*words, *dim};
  }

  int64 words;
  size_t dim;
};

/// Whether the data after the header are binary. Floats have bytes that neither a word nor the
/// digits of a number has.
bool HasBinaryVectors(std::string_view head, size_t dim) {
  const auto is_control = [](uint8 c) {
    return c < ' ' && kWhitespace.find(c) == kWhitespace.npos;
  };
  std::string_view first =
      head.substr(std::min(head.find(' '), head.size()), sizeof(float) * dim + 1);
  first = first.substr(0, first.find_first_of("\r\n"));
  return std::ranges::any_of(head.substr(0, head.find(' ') + sizeof(float) * dim + 1),
                             is_control) ||
         !IsUtf8(first);
}

/// Each word is followed by a space, its floats, and in most files a line end.
void ReadBinaryVectors(Input* input, size_t dim, const WordSet& wanted, KeptWords* words,
                       std::vector<double>* values) {
  constexpr size_t kMaxWordBytes = 4096;
  for (input->Skip("\n"); input->sgetc() != EOF; input->Skip("\n")) {
    std::string word;
    for (int c = input->sbumpc(); c != ' ' && c != EOF && word.size() <= kMaxWordBytes;
         c = input->sbumpc())
      word += static_cast<char>(c);
    WithLocation(fmt::format("word {}", words->total + 1), [&] {
      if (word.size() > kMaxWordBytes || word.find('\0') != word.npos) {
        Fail("expected a word but found {}, so the file is damaged", Quote(word));
      }
      const std::vector<float> vector = ReadArray<float>(input->Stream(), dim);
      if (!IsUtf8(word)) Fail("{} is not UTF-8", Quote(word));
      if (Keep(word, wanted, words)) values->insert(values->end(), vector.begin(), vector.end());
    });
  }
}

/// A `dim` of 0 is set by the first line.
void ReadTextVectors(LineReader* in, size_t* dim, const WordSet& wanted, KeptWords* words,
                     std::vector<double>* values) {
  for (Line line; in->NextLine(&line);) {
    const std::string_view text = Trim(line.text);
    if (text.empty()) continue;
    const size_t numbers = CountFields(text) - 1;
    if (*dim == 0) *dim = numbers;
    // Some words are white space or have it in them, and so are in no sentence.
    const bool is_blank = numbers + 1 == *dim && text.data() != line.text.data() &&
                          ParseNumber<double>(Split(text)[0]);
    const bool has_spaces = numbers > *dim && !ParseNumber<double>(Split(text)[1]);
    if (is_blank || has_spaces) {
      ++words->total;
      continue;
    }
    if (numbers == 0 || numbers != *dim) {
      Fail(
          "{}: expected a word and {} numbers with spaces between, but found {} after the word: {}",
          in->Location(line.number), *dim == 0 ? "its" : std::to_string(*dim), numbers,
          Quote(text));
    }
    const size_t word_end = text.find_first_of(" \t");
    const bool is_kept = Keep(text.substr(0, word_end), wanted, words);
    if (!is_kept && words->total > 1) continue;  // The first line shows whether these are vectors.
    for (const std::string_view field : Split(text.substr(word_end), " \t")) {
      const std::optional<double> value = ParseNumber<double>(field);
      if (!value) {
        Fail("{}: expected a number but found {} in {}", in->Location(line.number), Quote(field),
             Quote(text));
      }
      if (is_kept) values->push_back(*value);
    }
  }
}

/// What follows a tab, such as a count, is passed over; and so is a header that makes one too many.
void ReadVocabulary(const std::string& path, int64 size, const WordSet& wanted, KeptWords* words) {
  Input input(FileOrStandard(path));
  LineReader in(&input, LineReader::kUtf8);
  std::vector<Line> lines;
  for (Line line; in.NextLine(&line);) {
    const std::string_view text = Trim(line.text);
    if (!text.empty()) lines.push_back({line.number, std::string(Trim(Split(text, "\t")[0]))});
  }
  if (std::ssize(lines) == size + 1 && IsWordHeader(lines[0].text)) {
    lines.erase(lines.begin());
  }
  if (std::ssize(lines) != size) {
    Fail("{}: has {} words, but the similarities are of {}{}", in.Name(), lines.size(), size,
         lines.empty() ? "" : "; the first is " + Quote(lines[0].text));
  }
  std::unordered_map<std::string_view, int64> seen;
  for (const Line& line : lines) {
    if (const auto [other, is_new] = seen.emplace(line.text, line.number); !is_new) {
      Fail("{}: {} is on line {} too", in.Location(line.number), Quote(line.text), other->second);
    }
    Keep(line.text, wanted, words);
  }
}

template <class Real>
void ReadSquare(NpyReader* npy, const KeptWords& words, Matrix<Real>* out) {
  const auto kept = static_cast<int32>(words.indexes.size());
  out->Resize(kept, kept, kUndefined);
  int64 next = 0;
  for (int32 r = 0; r < kept; next = words.indexes[r++] + 1) {
    npy->Skip((words.indexes[r] - next) * words.total);
    const std::vector<double> row = npy->Read(words.total);
    Real* own = out->RowData(r);
    for (int32 c = 0; c < kept; ++c) own[c] = static_cast<Real>(row[words.indexes[c]]);
  }
  if (npy->IsFortranOrder()) out->Transpose();
}

}  // namespace

Matrix<double> ReadWordVectors(const std::string& path, const WordSet& wanted, KeptWords* words) {
  Input input(FileOrStandard(path));
  LineReader in(&input, LineReader::kUtf8);
  const std::string_view head = WithLocation(input.Name(), [&] { return input.Ahead(4096); });
  const std::vector<std::string_view> lines = Split(head, "\r\n");
  const auto header = VectorsHeader::From(lines.empty() ? "" : lines[0]);
  size_t dim = header ? header->dim : 0;
  const bool is_binary =
      header && HasBinaryVectors(head.substr(lines[0].end() - head.begin()), dim);
  if (header) in.NextEntry();
  std::vector<double> values;
  if (is_binary) {
    WithLocation(in.Name(), [&] { ReadBinaryVectors(&input, dim, wanted, words, &values); });
  } else {
    ReadTextVectors(&in, &dim, wanted, words, &values);
  }
  if (header && header->words != words->total) {
    Fail("{}: the header promises {} words, but {} follow", in.Name(), header->words, words->total);
  }
  if (words->total == 0) Fail("{}: has no word vectors", in.Name());
  if (values.empty()) return {};
  return Matrix<double>(SubMatrix<double>(values.data(), words->indexes.size(), dim, dim));
}

void ReadWordSimilarities(const std::string& path, const std::string& vocabulary,
                          const WordSet& wanted, KeptWords* words, Matrix<float>* floats,
                          Matrix<double>* doubles) {
  Input input(FileOrStandard(path));
  NpyReader npy = WithLocation(input.Name(), [&] { return NpyReader(&input.Stream()); });
  const std::vector<int64>& shape = npy.Shape();
  if (shape.size() != 2 || shape[0] != shape[1]) {
    Fail("{}: its shape is {}, but word similarities are square", input.Name(),
         npy.DescribeShape());
  }
  ReadVocabulary(vocabulary, shape[0], wanted, words);
  WithLocation(input.Name(), [&] {
    npy.IsFloat() ? ReadSquare(&npy, *words, floats) : ReadSquare(&npy, *words, doubles);
  });
}

std::vector<double> ReadWordWeights(const std::string& path, const KeptWords& words) {
  Input input(FileOrStandard(path));
  return WithLocation(input.Name(), [&] {
    NpyReader npy(&input.Stream());
    std::vector<int64> sides = npy.Shape();
    std::erase(sides, 1);
    if (sides.size() > 1 || (sides.empty() ? 1 : sides[0]) != words.total) {
      Fail("its shape is {}, but there are {} words", npy.DescribeShape(), words.total);
    }
    const std::vector<double> all = npy.Read(words.total);
    std::vector<double> weights;
    weights.reserve(words.indexes.size());
    for (const int64 index : words.indexes) weights.push_back(all[index]);
    return weights;
  });
}

std::vector<double> ReadWordCounts(const std::string& path, const KeptWords& words, double* total) {
  const auto look = [&](const Row& row) {
    if (EndsInCount(row)) return row.Width() == 2 ? TableForm::kData : TableForm::kMayBeData;
    if (CountColumns::NamedIn(row)) return TableForm::kHeader;
    const bool is_wanted = words.ids.contains(row.fields[0]) && !IsWordHeader(row.fields[0]);
    return is_wanted ? TableForm::kMayBeData : TableForm::kOther;
  };
  const auto is_hashtag = [](const Row& row) { return row.Width() == 2 && EndsInCount(row); };
  Input input(FileOrStandard(path));
  LineReader in(&input, LineReader::kUtf8);
  DelimitedReader table(
      &in,
      {.separators = "\t;, ", .look = look, .is_hash_data = is_hashtag, .has_bare_quotes = true});
  const CountColumns columns = CountColumns::NamedIn(table.Header()).value_or(CountColumns());
  std::vector<double> counts(words.indexes.size());
  std::string ambiguous;
  bool has_fractions = false;
  int64 rows = 0;
  *total = 0;
  for (Row row; table.Next(&row);) {
    if (row.Width() == 3 && columns.width == 2 && row.fields[0].empty() && row.fields[1].empty()) {
      // The separator is itself the word.
      row.fields = {std::string(1, table.Separator()), row.fields[2]};
    }
    if (row.Width() > columns.width) Fail("{}", table.DescribeExtraField(row, columns.width));
    row.fields.resize(columns.width);
    const std::string &word = row.fields[columns.word], &digits = row.fields[columns.count];
    const double count = ParseNumber<double>(digits).value_or(-1);
    if (!(count >= 0 && std::isfinite(count))) {
      Fail("{}: expected a word and then its count, in plain digits, but found {} and {}",
           table.Location(row), Quote(word), Quote(digits));
    }
    if (!MayHaveThousandsPoint(digits)) {
      has_fractions |= digits.find('.') != digits.npos;
    } else if (ambiguous.empty()) {
      ambiguous = fmt::format("{}: the count {}", table.Location(row), Quote(digits));
    }
    if (count == *total && WordSet{"total", "grandtotal", "sum"}.contains(BareName(word)) &&
        rows > 1) {
      Log(fmt::format("{}: taking it for the total of the rows above", table.Location(row)));
      continue;
    }
    *total += count, ++rows;
    const auto id = words.ids.find(Normalized(word));
    if (id != words.ids.end()) counts[id->second] += count;
  }
  if (!ambiguous.empty() && !has_fractions) {
    Fail("{} is ambiguous, since its point may mark thousands; write it in plain digits",
         ambiguous);
  }
  if (*total == 0) Fail("{}: has no line of just a word and then its count", in.Name());
  return counts;
}

}  // namespace doppio::detail
