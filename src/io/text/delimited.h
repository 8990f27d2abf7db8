/// The one reader of delimited tables. It alone knows about separators, quotes, comments, titles
/// and headers.
#pragma once

#include <functional>
#include <limits>

#include "io/text/text-file.h"

namespace doppio::detail {

struct Row {
  /// The fields up to the last that holds something.
  size_t Width() const;

  std::vector<std::string> fields;
  int64 line = 0;  ///< where it starts
  int64 offset = 0;
  bool ended = false;           ///< by a line end, and not by the end of the file
  const char* fault = nullptr;  ///< what is wrong with its quotes, if anything
};

/// What one kind of table is like.
struct TableForm {
  enum Look { kOther, kMayBeData, kData, kHeader };

  /// The separators to try, the most likely first. A space stands for any run of spaces and tabs.
  std::string_view separators = ",";
  /// What a row seems to be, if the separator is right. A faulty row should still look like data.
  std::function<Look(const Row&)> look{};
  /// Whether a row that starts with # is data, and no comment.
  std::function<bool(const Row&)> is_hash_data = [](const Row&) { return false; };
  /// With spaces for the separator, the last of so many fields takes the rest of the line.
  size_t most_words = std::numeric_limits<size_t>::max();
  bool keeps_spaces = false;
  /// With tabs or spaces, a quote that does not enclose a field is text, as in a list of tokens.
  bool has_bare_quotes = false;
};

/// Splits `line` at `separator`, with the quotes of RFC 4180. If one is open at its end, further
/// lines are taken from `more`, unless that is null.
void SplitRow(const Line& line, char separator, const TableForm& form, LineReader* more, Row* row);

class DelimitedReader {
 public:
  /// Takes the separator with which the first rows look best, and reads past titles and the header.
  DelimitedReader(LineReader* lines, TableForm form);

  char Separator() const { return separator_; }
  /// The header row, which has no fields if the table has no header.
  const Row& Header() const { return header_; }
  /// The next rows, which stay unread.
  std::vector<Row> Sample();

  /// Passes over empty rows, comments, and a header that comes again. Throws at a stray quote.
  bool Next(Row* row);

  std::string Location(const Row& row) const { return lines_->Location(row.line); }
  /// What is wrong with a row that is wider than `width`, with its location.
  std::string DescribeExtraField(const Row& row, size_t width) const;

 private:
  bool IsPassedOver(const Row& row) const;
  /// Returns the index of the header among `rows`, or else of the first data, and a score for how
  /// well the separator fits.
  std::pair<size_t, int64> Judge(const std::vector<Row>& rows) const;
  void ReadUpTo(const std::vector<Row>& rows, size_t start);

  LineReader* lines_;
  TableForm form_;
  char separator_ = ',';
  Row header_;
  Line line_;
  size_t width_ = 0;  ///< of the header, or else of the first row
};

/// In quotes, if it needs them.
std::string CsvField(std::string_view text);

}  // namespace doppio::detail
