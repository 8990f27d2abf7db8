#pragma once

#include <filesystem>
#include <istream>
#include <memory>
#include <string>

#include "doppio/base/types.h"

struct gzFile_s;

namespace doppio::detail {

/// Text from a file or, for "-", standard input; gzipped or not. It passes over a byte-order mark,
/// and takes any line ends. What it throws names the file.
class TextInput : public std::streambuf {
 public:
  static constexpr size_t kMaxLineBytes = size_t{16} << 20;

  explicit TextInput(const std::filesystem::path& path);

  const std::string& Name() const { return name_; }
  /// Up to the first MiB. Valid until something is read.
  std::string_view Head() const { return {gptr(), egptr()}; }

  /// Every line as it is, blank ones too. False at the end.
  bool NextLine(std::string* line);
  /// Of the last line, from 1.
  int64 LineNumber() const { return number_; }
  std::string Place() const;

 protected:
  int_type underflow() override;

 private:
  std::string name_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::string buffer_ = std::string(size_t{1} << 20, '\0');
  int64 number_ = 0;
};

}  // namespace doppio::detail
