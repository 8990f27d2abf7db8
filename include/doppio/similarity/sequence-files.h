/// Reading a list of sequences from a table, FASTA, FASTQ or plain text.
#pragma once

#include <string>

#include "doppio/similarity/sequence-list.h"

namespace doppio {

struct DOPPIO_API SequenceFileOptions {
  /// A table's column, in any letter case. By default it is the first of the usual names.
  std::string column{};
  /// Each string as it is, the empty one included. Otherwise as AddTidied takes it.
  bool verbatim = false;
};

struct DOPPIO_API SequenceFile {
  SequenceList sequences;
  std::string column;  ///< empty if the file is no table
};

/// Reads a table with a header (such as an AIRR TSV or a Cell Ranger CSV), FASTA, FASTQ, or a
/// sequence a line; gzipped or not. "-" is standard input.
DOPPIO_API SequenceFile ReadSequences(const std::string& path,
                                      const SequenceFileOptions& options = {});

}  // namespace doppio
