#include "io/text/delimited.h"

#include <algorithm>

#include "base/text.h"
#include "doppio/base/log.h"

namespace doppio::detail {
namespace {

constexpr const char* kOpenQuote = "a quote is not closed";
constexpr const char* kStrayQuote =
    "has a stray quote; put the field in quotes, and double those within it";

/// Reads the field whose opening quote is text[at]. Returns where it ends, or npos.
size_t Unquote(std::string_view text, size_t at, std::string* field) {
  field->clear();
  for (size_t close = 0; (close = text.find('"', at + 1)) != text.npos; at = close + 1) {
    field->append(text.substr(at + 1, close - at - 1));
    if (!text.substr(close + 1).starts_with('"')) return close + 1;
    *field += '"';
  }
  return text.npos;
}

void SplitFields(std::string_view text, char separator, const TableForm& form, Row* row) {
  const bool by_spaces = separator == ' ';
  if (by_spaces) text = Trim(text);
  row->fault = nullptr;
  size_t count = 0;
  for (size_t at = 0; at <= text.size(); ++count) {
    const size_t start =
        std::min(text.find_first_not_of(separator == '\t' ? " " : " \t", at), text.size());
    const bool takes_rest = by_spaces && count + 1 == form.most_words;
    const auto end_from = [&](size_t from) {
      const size_t end = by_spaces ? text.find_first_of(" \t", from) : text.find(separator, from);
      return takes_rest ? text.size() : std::min(end, text.size());
    };
    if (count == row->fields.size()) row->fields.emplace_back();
    std::string& field = row->fields[count];
    const bool opens = text.substr(start).starts_with('"');
    const size_t close = opens ? Unquote(text, start, &field) : text.npos;
    if (close != text.npos && Trim(text.substr(close, end_from(close) - close)).empty()) {
      at = end_from(close) + 1;
      continue;
    }
    const size_t first = form.keeps_spaces && !by_spaces ? at : start, end = end_from(start);
    const std::string_view plain = text.substr(first, end - first);
    field = form.keeps_spaces ? plain : Trim(plain);
    at = end + 1;
    const bool is_command = takes_rest && text.ends_with('|');
    if (row->fault || is_command || (form.has_bare_quotes && (by_spaces || separator == '\t')))
      continue;
    if (opens || (field.ends_with('"') && std::ranges::count(field, '"') % 2 == 1)) {
      row->fault = opens && close == text.npos ? kOpenQuote : kStrayQuote;
    }
  }
  row->fields.resize(count);
}

bool IsOneWord(const Row& row) {
  return row.Width() == 1 && row.fields[0].find_first_of(" \t,;=") == std::string::npos;
}

}  // namespace

size_t Row::Width() const {
  size_t width = fields.size();
  while (width > 0 && Trim(fields[width - 1]).empty()) --width;
  return width;
}

void SplitRow(const Line& line, char separator, const TableForm& form, LineReader* more, Row* row) {
  constexpr int64 kMostLines = 1000;
  row->line = line.number, row->offset = line.offset, row->ended = line.ended;
  SplitFields(line.text, separator, form, row);
  if (row->fault != kOpenQuote || more == nullptr || separator == ' ') return;
  std::string text = line.text;
  for (Line next; row->fault == kOpenQuote && more->NextLine(&next);) {
    if (next.number - line.number >= kMostLines || text.size() > (1 << 20)) return;
    SplitFields(text.append("\n").append(next.text), separator, form, row);
    row->ended = next.ended;
  }
}

DelimitedReader::DelimitedReader(LineReader* lines, TableForm form)
    : lines_(lines), form_(std::move(form)) {
  separator_ = std::ranges::max(form_.separators, {}, [&](char separator) {
    separator_ = separator;
    return Judge(Sample()).second;
  });
  const std::vector<Row> rows = Sample();
  if (const size_t start = Judge(rows).first; start < rows.size()) ReadUpTo(rows, start);
}

bool DelimitedReader::IsPassedOver(const Row& row) const {
  if (row.Width() == 0 || row.fields == header_.fields) return true;
  return row.fields[0].starts_with('#') && !form_.is_hash_data(row) &&
         (!header_.fields.empty() || form_.look(row) != TableForm::kHeader);
}

std::vector<Row> DelimitedReader::Sample() {
  std::vector<Row> rows;
  for (const Line& line : lines_->Sample()) {
    SplitRow(line, separator_, form_, nullptr, &rows.emplace_back());
    if (IsPassedOver(rows.back())) rows.pop_back();
  }
  return rows;
}

std::pair<size_t, int64> DelimitedReader::Judge(const std::vector<Row>& rows) const {
  size_t start = rows.size();
  int64 fit = 0, split = 0;
  bool is_settled = false, after_word = false;
  size_t header_width = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const size_t width = rows[i].fields.size();
    TableForm::Look look = form_.look(rows[i]);
    // A title's words are no header, and nor is a value in a single column.
    const bool is_title = separator_ == ' ' && i + 1 < rows.size() && rows[i + 1].Width() < width;
    if (look == TableForm::kHeader && (is_title || (width == 1 && after_word)))
      look = TableForm::kOther;
    if (look == TableForm::kHeader && !is_settled) start = i, header_width = width;
    if (look != TableForm::kOther) start = std::min(start, i);
    is_settled |= look >= TableForm::kData;
    after_word |= IsOneWord(rows[i]) && !rows[i].fields[0].starts_with('#');
    fit += look + (header_width > 1 && width >= header_width);
    split += width > 1 && separator_ != ' ';
  }
  return {start, fit * (std::ssize(lines_->Sample()) + 1) + split};
}

/// Above data that have no known header, the first row of their width is one in other words.
void DelimitedReader::ReadUpTo(const std::vector<Row>& rows, size_t start) {
  bool has_header = form_.look(rows[start]) == TableForm::kHeader;
  for (size_t i = 0; i < start && !has_header; ++i) {
    has_header = rows[i].Width() > 1 && rows[i].Width() == rows[start].Width();
    if (has_header || IsOneWord(rows[i])) start = i;  // One word may be a row that lacks the rest.
    if (has_header || i < start) {
      Log(fmt::format("{}: taking it for a {}", Location(rows[i]),
                      has_header ? "header" : "title"));
    }
  }
  for (int64 line = 1; line < rows[start].line + has_header; ++line) lines_->NextLine(&line_);
  if (has_header) SplitRow(line_, separator_, form_, lines_, &header_);
  width_ = header_.fields.size();
  // A quote that closes on a later line may have swallowed the names.
  if (has_header && form_.look(header_) < form_.look(rows[start])) header_.fault = kOpenQuote;
  if (header_.fault) Fail("{}: {}", Location(header_), header_.fault);
}

bool DelimitedReader::Next(Row* row) {
  while (lines_->NextLine(&line_)) {
    SplitRow(line_, separator_, form_, nullptr, row);
    if (IsPassedOver(*row)) continue;
    if (row->fault == kOpenQuote) {
      SplitRow(line_, separator_, form_, lines_, row);
      // Two stray quotes would make one field of all the rows between them.
      for (const std::string& field : row->fields) {
        const size_t within = std::ranges::count(field, separator_);
        if (field.find('\n') != field.npos && within + 1 >= std::max(width_, row->fields.size()))
          row->fault = kOpenQuote;
      }
    }
    if (row->fault) Fail("{}: {}", Location(*row), row->fault);
    if (row->Width() == 0) continue;  // Its quotes held only line ends.
    if (width_ == 0) width_ = row->fields.size();
    return true;
  }
  return false;
}

std::string DelimitedReader::DescribeExtraField(const Row& row, size_t width) const {
  return fmt::format("{}: has {} in column {}, but should have only {} columns", Location(row),
                     Quote(row.fields[row.Width() - 1]), row.Width(), width);
}

std::string CsvField(std::string_view text) {
  // Some spreadsheets split at semicolons and tabs too.
  if (text.find_first_of(",;\t\"\r\n") == std::string_view::npos && Trim(text) == text) {
    return std::string(text);
  }
  std::string field = "\"";
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return field + '"';
}

}  // namespace doppio::detail
