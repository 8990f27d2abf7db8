#include "doppio/similarity/sequence-files.h"

#include <sstream>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/csv.h"
#include "doppio/io/text-file.h"
#include "doppio/io/text-input.h"

namespace doppio {
namespace detail {
namespace {

/// By preference. cdr3 is amino acids to Cell Ranger, but nucleotides to AIRR.
constexpr std::string_view kUsualColumns[] = {
    "junction_aa", "cdr3_aa", "cdr3.aa", "cdr3_b_aa",   "cdr3b",    "aaseqcdr3", "amino_acid",
    "junction",    "cdr3",    "cdr3_nt", "sequence_aa", "sequence", "seq"};
constexpr std::string_view kFieldSeparators = "\t,;";
constexpr size_t kMostTitleLines = 20;

/// The first lines that hold something, whole or not.
std::vector<Line> FirstLines(const TextInput& in) {
  const std::string_view head = in.Head();
  std::istringstream text(std::string(head.substr(0, head.find('\0'))));
  std::vector<Line> lines;
  for (int64 number = 1; lines.size() <= kMostTitleLines && text.peek() != EOF; ++number) {
    std::string line;
    ReadRestOfLine(*text.rdbuf(), head.size(), &line);
    if (line.find_first_not_of(" \t,;") != line.npos) lines.push_back({number, std::move(line)});
  }
  return lines;
}

bool HasBreaks(std::string_view text) { return Trim(text).find_first_of(" \t,;") != text.npos; }

struct TableHeader {
  int64 line;
  char separator;
  std::vector<std::string> names;
  size_t column;
};

std::optional<TableHeader> AsHeader(const TextInput& in, const Line& line,
                                    std::span<const std::string_view> wanted) {
  for (const std::string_view name : wanted) {
    std::optional<TableHeader> best;
    for (const char separator : kFieldSeparators) {
      std::istringstream text(line.text);
      CsvRow row;
      CsvReader reader(&text, in.Name(), separator);
      reader.StartAtLine(line.number);
      if (!reader.Next(&row)) continue;
      const auto found = std::ranges::find(row.fields, name, LowerCase);
      if (found == row.fields.end() || (best && best->names.size() >= row.fields.size())) continue;
      best = {line.number, separator, row.fields, size_t(found - row.fields.begin())};
    }
    if (best) return best;
  }
  return std::nullopt;
}

/// Titles may stand above it, but of a single column's header no sequences.
std::optional<TableHeader> FindHeader(const TextInput& in, const std::vector<Line>& lines,
                                      const std::string& column) {
  const std::string name = LowerCase(Trim(column));
  const std::string_view given[] = {name};
  bool after_words = false;
  for (const Line& line : lines) {
    auto header = name.empty() ? AsHeader(in, line, kUsualColumns) : AsHeader(in, line, given);
    if (header && (header->names.size() > 1 || !after_words)) return header;
    after_words |= !HasBreaks(line.text) && !line.text.starts_with('#');
  }
  return std::nullopt;
}

class SequenceReader {
 public:
  SequenceReader(const std::string& path, bool verbatim) : in_(path), verbatim_(verbatim) {}

  SequenceFile Read(const std::string& column) && {
    const std::vector<Line> lines = FirstLines(in_);
    const auto first = std::ranges::find_if(lines, [](const Line& line) {
      return !line.text.starts_with(';') && !line.text.starts_with('#');
    });
    if (first != lines.end() && Trim(first->text).starts_with('>')) {
      ReadFasta(first->number);
    } else if (const std::optional<TableHeader> header = FindHeader(in_, lines, column)) {
      if (std::ranges::count(header->names, LowerCase(header->names[header->column]), LowerCase) >
          1) {
        Fail("{}: two columns are named {}", PlaceOf(in_.Name(), header->line),
             Quote(header->names[header->column]));
      }
      header->names.size() > 1 ? ReadTable(*header) : ReadList(header->line);
      return {std::move(list_), header->names[header->column]};
    } else if (!lines.empty() &&
               Trim(lines[0].text).find_first_of(kFieldSeparators) != std::string::npos) {
      Fail("{}: {} in the header {}", PlaceOf(in_.Name(), lines[0].number),
           column.empty() ? "name the column with the sequences, since there is none such as "
                            "junction_aa or cdr3"
                          : "there is no column " + Quote(column),
           Quote(lines[0].text));
    } else {
      ReadList(0);
    }
    return {std::move(list_), ""};
  }

 private:
  void Add(std::string_view text, int64 line) {
    try {
      verbatim_ ? list_.Add(text) : list_.AddTidied(text);
    } catch (const Error& error) {
      Fail("{}: {}", PlaceOf(in_.Name(), line), error.what());
    }
  }

  void ReadFasta(int64 first_line) {
    std::string line, letters;
    int64 record = 0;
    while (in_.NextLine(&line)) {
      const std::string_view text = Trim(line);
      if (in_.LineNumber() < first_line || text.starts_with(';')) continue;
      if (text.starts_with('>')) {
        if (record > 0) Add(letters, record);
        record = in_.LineNumber();
        letters.clear();
        continue;
      }
      for (const std::string_view piece : Split(text)) letters += piece;
      if (letters.size() > SequenceList::kMaxLength) {
        Fail("{}: the sequence is longer than the limit of {} letters", in_.Place(),
             SequenceList::kMaxLength);
      }
    }
    Add(letters, record);
  }

  /// A blank line is a value, as `cut` leaves it of an empty field; but not at the end of the file.
  void ReadList(int64 header_line) {
    int64 blanks = 0;
    for (std::string line; in_.NextLine(&line);) {
      if (in_.LineNumber() <= header_line) continue;
      std::string_view text = verbatim_ ? line : Trim(line);
      if (text.empty() && !verbatim_) {
        ++blanks;
        continue;
      }
      for (; blanks > 0; --blanks) list_.AddMissing();
      if (header_line > 0 || !verbatim_) text = Unquoted(text);
      if (!verbatim_ && HasBreaks(text)) {
        Fail("{}: expected one sequence, but found {}", in_.Place(), Quote(text));
      }
      Add(text, in_.LineNumber());
    }
  }

  void ReadTable(const TableHeader& header) {
    for (std::string line; in_.LineNumber() < header.line && in_.NextLine(&line);) {
    }
    std::istream stream(&in_);
    CsvReader reader(&stream, in_.Name(), header.separator,
                     verbatim_ ? CsvReader::kKeepSpaces : CsvReader::kTrim);
    reader.StartAtLine(header.line + 1);
    const size_t width = header.names.size();
    for (CsvRow row; reader.Next(&row);) {
      if (std::ranges::all_of(row.fields, [](const auto& field) { return Trim(field).empty(); }))
        continue;
      if (row.open_quote) Fail("{}: a quote is not closed", PlaceOf(in_.Name(), row.line));
      while (row.fields.size() > width && Trim(row.fields.back()).empty()) row.fields.pop_back();
      // Editors drop the empty fields at the end of a line, so a short row is wrong only if the
      // file ends within it.
      if (row.fields.size() > width || (row.fields.size() < width && !row.terminated)) {
        Fail("{}: the row has {} fields, but the header has {}", PlaceOf(in_.Name(), row.line),
             row.fields.size(), width);
      }
      row.fields.resize(width);
      Add(row.fields[header.column], row.line);
    }
  }

  TextInput in_;
  bool verbatim_;
  SequenceList list_;
};

}  // namespace
}  // namespace detail

SequenceFile ReadSequences(const std::string& path, const SequenceFileOptions& options) {
  return detail::SequenceReader(path, options.verbatim).Read(options.column);
}

}  // namespace doppio
