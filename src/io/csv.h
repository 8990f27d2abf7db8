/// Delimited text, with RFC 4180's quotes.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "doppio/base/types.h"

namespace doppio::detail {

struct CsvRow {
  int64 line = 0;    ///< where it starts, from 1
  int64 offset = 0;  ///< the same in bytes
  std::vector<std::string> fields;
  bool terminated = false;  ///< by a line end, and not by the end of the file
  bool open_quote = false;  ///< the file ended within quotes
};

/// Takes any line ends and a byte-order mark. It passes over rows with nothing in them, and trims
/// what is outside quotes.
class CsvReader {
 public:
  enum Spaces { kTrim, kKeepSpaces };

  /// `name` is for messages.
  CsvReader(std::istream* in, std::string name, char separator = ',', Spaces spaces = kTrim)
      : in_(in->rdbuf()), name_(std::move(name)), separator_(separator), spaces_(spaces) {}

  /// For a stream whose first lines have been read.
  void StartAtLine(int64 line) { line_ = line; }

  /// False at the end.
  bool Next(CsvRow* row);

 private:
  int Get(const CsvRow& row);
  int ReadField(CsvRow* row);

  std::streambuf* in_;
  std::string name_;
  char separator_;
  Spaces spaces_;
  int64 line_ = 1;
  int64 offset_ = 0;
};

/// In quotes, if it needs them.
std::string CsvField(std::string_view text);

}  // namespace doppio::detail
