/// Kaldi's scp files, and the objects that their lines point to.
#pragma once

#include <map>

#include "doppio/io/table.h"
#include "io/stream/input.h"
#include "io/text/text-file.h"

namespace doppio::detail {

struct ScriptLine {
  std::string key;
  std::string target;
  int64 number;

  /// The file that the target reads, without an offset or a range; empty for a command.
  std::string Path() const;
};

class ScriptReader {
 public:
  /// What the listed files are to the program. An OutputGuard sees those that are inputs.
  enum Role { kInputs, kOutputs };

  ScriptReader(const std::string& rxfilename, Pipes pipes, Role role = kInputs);

  /// Throws at a key alone, or a command that is not allowed.
  std::optional<ScriptLine> Next();
  /// All that are left, by key. Throws at a key that comes twice or, if `sorted`, out of order.
  std::map<std::string, ScriptLine> ReadAll(bool sorted);

  const std::string& Name() const { return input_.Name(); }
  /// Such as "feats.scp:3: key 'a'".
  std::string Location(const ScriptLine& line) const;

 private:
  Pipes pipes_;
  Input input_;
  LineReader lines_;
  bool is_guarded_;
  std::string last_guarded_;
};

/// Reads objects by their names. It keeps the last archive open, and the last object that a range
/// was cut from.
class ObjectLoader {
 public:
  ObjectLoader(const Codec& codec, Pipes pipes) : codec_(codec), pipes_(pipes) {}

  AnyObject Load(std::string_view name);
  /// With `permissive` a failure is a warning, and gives null.
  AnyObject Load(const ScriptReader& script, const ScriptLine& line, bool permissive);
  AnyObject LoadWhole(const StreamName& name);

 private:
  const Codec& codec_;
  Pipes pipes_;
  std::optional<Input> archive_;
  std::string whole_name_;
  AnyObject whole_;
};

}  // namespace doppio::detail
