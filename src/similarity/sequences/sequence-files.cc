#include "doppio/similarity/sequence-files.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "doppio/base/log.h"
#include "io/text/delimited.h"

namespace doppio {
namespace detail {
namespace {

/// Names of columns, as BareName gives them, the best first: the CDR3's amino acids, its
/// nucleotides, and then any sequence. cdr3 is amino acids to Cell Ranger, but nucleotides to AIRR.
constexpr std::string_view kUsualColumns[] = {"junctionaa",
                                              "cdr3aa",
                                              "cdr3baa",
                                              "cdr3b",
                                              "aaseqcdr3",
                                              "aminoacid",
                                              "aaseqimputedcdr3",
                                              "cdr3aminoacid",
                                              "cdr3aminoacidsequence",
                                              "aajunction",
                                              "cdr3translation",
                                              "junction",
                                              "cdr3",
                                              "cdr3nt",
                                              "nseqcdr3",
                                              "nseqimputedcdr3",
                                              "cdr3rearrangement",
                                              "cdr3nucleotidesequence",
                                              "sequenceaa",
                                              "sequence",
                                              "seq",
                                              "nucleotide",
                                              "rearrangement"};

/// The indices of the columns with the name that is `wanted`, or else with the best usual one.
std::vector<size_t> FindColumns(const Row& row, const std::string& wanted) {
  const auto spell = [&](std::string_view name) {
    return wanted.empty() ? BareName(name) : NormalizedLowerCase(Trim(name));
  };
  std::vector<std::string> names(row.fields.size());
  std::ranges::transform(row.fields, names.begin(), spell);
  std::string chosen = spell(wanted);
  if (wanted.empty()) {
    const auto* usual = std::ranges::find_first_of(kUsualColumns, names);
    if (usual == std::end(kUsualColumns)) return {};
    chosen = *usual;
  }
  std::vector<size_t> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == chosen) found.push_back(i);
  }
  return found;
}

/// A spreadsheet's errors, such as #N/A and #REF!, start with # too.
bool IsComment(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of("\t,;"));
  const bool is_error = word == "#N/A" || word == "#DIV/0!" ||
                        (word.size() < 9 && (word.ends_with('!') || word.ends_with('?')));
  return text.starts_with('#') && !is_error;
}

/// In a table, a comment has only one field, or its # stands apart.
bool IsRowWithHash(const Row& row) {
  const std::string& first = row.fields[0];
  return !IsComment(first) ||
         (row.fields.size() > 1 && first.find_first_of("# ", 1) != 1 && first != "#");
}

bool IsLetters(std::string_view text) {
  return !SequenceList::MeansMissing(text) &&
         std::ranges::all_of(text, [](uint8 c) { return std::isalpha(c) || c == '*' || c == '_'; });
}

/// Whether it means a missing value even on the first line, where other phrases are titles.
bool IsSurelyMissing(std::string_view text) {
  const std::string lower = LowerCase(text);
  const std::vector<std::string_view> words = Split(lower, "_ ");
  const auto is_denial = [](auto word) {
    return word == "no" || word == "not" || word == "non" || word == "out";
  };
  return SequenceList::MeansMissing(text) &&
         (words.size() < 2 || std::ranges::any_of(words, is_denial));
}

size_t CountFilled(const Row& row) {
  return row.fields.size() - std::ranges::count(row.fields, "", Trim);
}

/// Whether a word could name a column, and is unlike a sequence of amino acids or nucleotides.
bool IsUnlikeSequence(std::string_view word) {
  if (IsSurelyMissing(word)) return false;
  const std::string lower = LowerCase(word);
  for (const char* part : {"sequence", "peptide", "epitope", "junction", "amino", "barcode"}) {
    if (lower.find(part) != lower.npos) return true;
  }
  if (lower.find_first_of("0123456789") != lower.npos) return true;
  const bool is_capitalised = word.size() > 1 && word != lower && word.substr(1) == lower.substr(1);
  const bool is_upper = std::ranges::none_of(word, [](uint8 c) { return std::islower(c); });
  return is_capitalised || lower == "x" || lower == "tra" || lower == "trb" ||
         (!is_upper && lower.find_first_of("bjouz") != lower.npos);
}

class SequenceReader {
 public:
  SequenceReader(const std::string& path, SequenceFileOptions options)
      : input_(FileOrStandard(path)), options_(std::move(options)) {}

  SequenceFile Read() && {
    const std::deque<Line>& sample = lines_.Sample();
    const auto first = std::ranges::find_if(sample, [](const Line& line) {
      return !Trim(line.text).empty() && !line.text.starts_with(';') && !line.text.starts_with('#');
    });
    const char mark = first == sample.end() ? '\0' : Trim(first->text)[0];
    const auto has_plus = [](const Line& line) { return line.text.starts_with('+'); };
    if (mark == '>' || (mark == '@' && std::ranges::any_of(sample, has_plus))) {
      Line title;
      for (auto titles = first - sample.begin(); titles > 0; --titles) lines_.NextLine(&title);
      mark == '>' ? ReadFasta() : ReadFastq();
    } else {
      ReadTableOrList();
    }
    return std::move(file_);
  }

 private:
  void Add(std::string_view text, int64 line) try {
    if (options_.verbatim) return file_.sequences.Add(text);
    if (text.find('"') != text.npos) Fail("{} has a stray quote", Quote(text));
    file_.sequences.AddTidied(text);
  } catch (Error& error) {
    Rethrow(error, "{}: {}", lines_.Location(line), error.what());
  }

  void AppendLetters(const Line& line, std::string* letters) const {
    for (const std::string_view piece : Split(line.text)) *letters += piece;
    if (letters->size() > SequenceList::kMaxLength) {
      Fail("{}: the sequence is longer than the limit of {} letters", lines_.Location(line.number),
           SequenceList::kMaxLength);
    }
  }

  void ReadFasta() {
    std::string letters;
    int64 record = 0;
    for (Line line; lines_.NextLine(&line);) {
      const std::string_view text = Trim(line.text);
      if (text.starts_with('>')) {
        if (record > 0) Add(std::exchange(letters, ""), record);
        record = line.number;
      } else if (!text.starts_with(';') && !text.starts_with('#')) {
        AppendLetters(line, &letters);
      }
    }
    Add(letters, record);
  }

  /// A quality may start with @ or +, so only its length shows where it ends.
  void ReadFastq() {
    for (Line name, line; lines_.NextLine(&name);) {
      if (Trim(name.text).empty()) continue;
      if (!name.text.starts_with('@')) {
        Fail("{}: expected @ and the name of a read, but found {}", lines_.Location(name.number),
             Quote(name.text));
      }
      std::string letters, quality;
      bool has_plus = false;
      while (lines_.NextLine(&line) && !(has_plus = line.text.starts_with('+')))
        AppendLetters(line, &letters);
      while (quality.size() < letters.size() && lines_.NextLine(&line))
        AppendLetters(line, &quality);
      if (!has_plus || quality.size() != letters.size()) {
        Fail("{}: the read has {} letters but {} qualities, so it is cut short or damaged",
             lines_.Location(name.number), letters.size(), quality.size());
      }
      Add(letters, name.number);
    }
  }

  void ReadTableOrList() {
    form_.look = [&](const Row& row) {
      return FindColumns(row, options_.column).empty() ? TableForm::kOther : TableForm::kHeader;
    };
    DelimitedReader table(&lines_, form_);
    const Row& header = table.Header();
    const std::vector<Row> sample = table.Sample();
    if (header.fields.empty()) return ReadUnnamed(table, sample);
    const std::vector<size_t> columns = FindColumns(header, options_.column);
    file_.column = header.fields[columns.at(0)];
    if (columns.size() > 1) {
      Fail("{}: two columns are named {}", table.Location(header), Quote(file_.column));
    }
    const size_t shift = HasRowNames(table, sample, columns[0]) ? 1 : 0;
    const size_t width = header.fields.size() + shift;
    if (width == 1) return ReadList(header.line);
    for (Row row; table.Next(&row);) {
      if (row.Width() > width) Fail("{}", table.DescribeExtraField(row, width));
      // Editors drop the empty fields at the end of a line, but spaces cannot show which are empty.
      if (row.fields.size() < width && (!row.ended || table.Separator() == ' ')) {
        Fail("{}: the row has {} fields, but the header has {}", table.Location(row),
             row.fields.size(), width);
      }
      row.fields.resize(width);
      Add(row.fields[columns[0] + shift], row.line);
    }
  }

  /// R leaves the column of row names out of the header. But a field too many in every row may
  /// also be at the end, so the two columns that could be meant are compared.
  static bool HasRowNames(const DelimitedReader& table, const std::vector<Row>& rows,
                          size_t column) {
    const size_t width = table.Header().fields.size() + 1;
    std::set<std::string> names;
    int64 lead = 0;
    bool has_last = false;
    for (const Row& row : rows) {
      if (row.fault != nullptr) break;
      if (row.fields.size() != width || !names.insert(row.fields[0]).second) return false;
      lead += int{IsLetters(row.fields[column + 1])} - int{IsLetters(row.fields[column])};
      has_last |= row.Width() == width;
    }
    if (names.empty() || lead < 0 || (!has_last && column + 2 == width)) return false;
    if (lead == 0 && !has_last) {
      Fail(
          "{}: each row has a field more than this header, which may be R's row name or an empty "
          "one at the end; give that column a name",
          table.Location(table.Header()));
    }
    Log(fmt::format("{}: the first column has no name here, so it is taken for R's row names",
                    table.Location(table.Header())));
    return true;
  }

  /// No row has the name of the column, so it must be the only one.
  void ReadUnnamed(const DelimitedReader& table, const std::vector<Row>& rows) {
    const auto widest = std::ranges::max_element(rows, {}, CountFilled);
    if (!rows.empty() && (CountFilled(rows[0]) > 1 || CountFilled(rows.back()) > 1)) {
      Fail("{}: {}; the columns are {}", table.Location(*widest),
           options_.column.empty()
               ? "name the column of sequences with --column, since none has a usual name"
               : "there is no column " + Quote(options_.column),
           fmt::join(widest->fields, ", "));
    }
    const auto is_name = [](const Row& row) { return IsUnlikeSequence(row.fields[0]); };
    const bool has_header = !options_.verbatim && rows.size() > 1 && is_name(rows[0]) &&
                            Split(rows[0].fields[0]).size() == 1 &&
                            std::none_of(rows.begin() + 1, rows.end(), is_name);
    if (has_header) file_.column = rows[0].fields[0];
    ReadList(has_header ? rows[0].line : 0);
  }

  /// A blank line is a value, as `cut` leaves it of an empty field; but not at the end of the file.
  void ReadList(int64 header_line) {
    int64 blanks = 0;
    Row row;
    for (Line line; lines_.NextLine(&line);) {
      if (line.number <= header_line) continue;
      if (options_.verbatim) {
        SplitRow(line, '\n', form_, nullptr, &row);
        Add(header_line > 0 ? row.fields[0] : line.text, line.number);
        continue;
      }
      std::string_view text = Trim(line.text);
      text = text.substr(0, text.find_last_not_of(",;\t") + 1);
      blanks += text.empty();
      if (text.empty() || IsComment(text) || text == file_.column) continue;
      for (; blanks > 0; --blanks) file_.sequences.AddMissing();
      if (text.starts_with('"')) SplitRow(line, ',', form_, nullptr, &row);
      if (text.starts_with('"') && row.Width() <= 1) text = Trim(row.fields[0]);
      const bool may_be_title = header_line == 0 && file_.sequences.Size() == 0;
      const auto parts_words = [](char c) {
        return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '>';
      };
      if (std::ranges::any_of(text, parts_words) &&
          !(may_be_title ? IsSurelyMissing(text) : SequenceList::MeansMissing(text))) {
        Fail("{}: expected one sequence, but found {}", lines_.Location(line.number), Quote(text));
      }
      Add(text, line.number);
    }
  }

  Input input_;
  LineReader lines_{&input_, LineReader::kUtf8};
  SequenceFileOptions options_;
  TableForm form_{
      .separators = "\t,; ", .is_hash_data = IsRowWithHash, .keeps_spaces = options_.verbatim};
  SequenceFile file_;
};

}  // namespace
}  // namespace detail

SequenceFile ReadSequences(const std::string& path, const SequenceFileOptions& options) {
  return detail::SequenceReader(path, options).Read();
}

}  // namespace doppio
