/// For a command that writes several files.
#pragma once

#include <list>
#include <string>
#include <vector>

#include "doppio/io/output.h"

namespace doppio::tools {

/// Throws, before the work is done, if an output is an input or another output, or cannot be
/// written. Empty names are passed over.
void CheckOutputs(const std::vector<std::string>& outputs, std::vector<std::string> inputs);

/// None of them replaces an older file until all have been written.
class OutputSet {
 public:
  /// "-" is standard output.
  detail::Output* Open(const std::string& path);
  void Close();

 private:
  std::list<detail::Output> outputs_;
};

}  // namespace doppio::tools
