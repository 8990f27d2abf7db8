#include "doppio/io/csv.h"

#include <algorithm>

#include "doppio/base/check.h"
#include "doppio/base/text.h"
#include "doppio/io/text-file.h"

namespace doppio::detail {
namespace {

constexpr int kEnd = std::char_traits<char>::eof();
constexpr int64 kMaxRowBytes = 1 << 20;

}  // namespace

int CsvReader::Get(const CsvRow& row) {
  const int c = in_->sbumpc();
  if (c == '\0') Fail("{}:{}: {}", name_, line_, kNulAdvice);
  if (++offset_ - row.offset > kMaxRowBytes) {
    Fail("{}:{}: the row is longer than {} bytes, or a quote is not closed", name_, row.line,
         kMaxRowBytes);
  }
  if (c == '\n' || (c == '\r' && in_->sgetc() != '\n')) ++line_;
  return c;
}

/// Returns what ended the field.
int CsvReader::ReadField(CsvRow* row) {
  std::string quoted, plain;
  bool was_quoted = false;
  int c = Get(*row);
  for (; c != kEnd && c != separator_ && c != '\n' && c != '\r'; c = Get(*row)) {
    if (c != '"' || was_quoted || !Trim(plain).empty()) {
      plain += static_cast<char>(c);
      if (plain == kByteOrderMark) plain.clear();
      continue;
    }
    was_quoted = true;
    plain.clear();
    while ((c = Get(*row)) != kEnd && (c != '"' || in_->sgetc() == '"')) {
      quoted += static_cast<char>(c == '"' ? Get(*row) : c);
    }
    row->open_quote = c == kEnd;
  }
  if (c == '\r' && in_->sgetc() == '\n') c = Get(*row);
  row->fields.push_back(quoted.append(spaces_ == kTrim ? Trim(plain) : plain));
  return c;
}

bool CsvReader::Next(CsvRow* row) {
  do {
    *row = {line_, offset_, {}};
    int end = ReadField(row);
    while (end == separator_) end = ReadField(row);
    row->terminated = end != kEnd;
    if (!std::ranges::all_of(row->fields, &std::string::empty)) return true;
  } while (row->terminated);
  return false;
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
