/// The configs, the files and the summaries of each format of net.
#pragma once

#include "base/check.h"
#include "doppio/nnet/nnet.h"
#include "io/text/text-file.h"

namespace doppio::detail {

/// The entries of a config's file.
struct ConfigText {
  ConfigText(std::istream& in, std::filesystem::path from);

  NnetFormat Format() const;
  /// Runs `body`, and names the line in what it throws.
  template <class Body>
  void AtLine(const Line& line, Body body) const {
    WithLocation(LocationOf(path, line.number), body);
  }

  std::filesystem::path path;
  std::vector<Line> lines;
};

// Each reader starts after the net's first token.

Nnet MakeNnet2(const ConfigText& config);
Nnet ReadNnet2(FieldReader* in);
void WriteNnet2(const Nnet& nnet, std::ostream& out, bool binary);
std::string Nnet2Info(const Nnet& nnet);

void ApplyNnet3Config(const ConfigText& config, Nnet* nnet);
Nnet ReadNnet3(FieldReader* in);
void WriteNnet3(const Nnet& nnet, std::ostream& out, bool binary);
std::string Nnet3Info(const Nnet& nnet);

}  // namespace doppio::detail
