#include "io/stream/output-guard.h"

#include "base/check.h"
#include "io/table/script.h"

namespace doppio::detail {
namespace {

const OutputGuard* current_guard = nullptr;

/// The path in an rxfilename that stands for all of a file; else nothing.
std::string WholeFileOf(const std::string& rxfilename) {
  const StreamName name = ParseInputName(rxfilename, Pipes::kAll);
  if (name.kind == StreamName::kStandard) return "/dev/stdin";
  return name.kind == StreamName::kFile && !name.offset ? name.text : "";
}

std::string PathOf(const std::string& wxfilename) {
  const StreamName name = ParseOutputName(wxfilename, Pipes::kAll);
  return name.kind == StreamName::kFile ? name.text : "";
}

/// The files that an scp file lists, if it can be read twice.
std::vector<std::string> FilesListedIn(const std::string& script) {
  std::vector<std::string> paths;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(script, ignored)) return paths;
  ScriptReader reader(script, Pipes::kAll, ScriptReader::kOutputs);
  while (const std::optional<ScriptLine> line = reader.Next()) paths.push_back(line->Path());
  return paths;
}

}  // namespace

OutputGuard::OutputGuard(const std::vector<std::string>& paths) {
  for (const std::string& path : paths) AddFile(path);
  current_guard = this;
}

OutputGuard::~OutputGuard() { current_guard = nullptr; }

void OutputGuard::AddFile(const std::string& path) {
  if (path.empty() || path == "-" || path.starts_with("/dev/std")) return;
  const std::optional<FileIdentity> identity = FileIdentity::Of(path);
  if (!identity) return;
  if (!paths_.emplace(*identity, path).second) {
    Fail("{}: is named twice, and one of the two would be lost", path);
  }
  has_existing_ |= identity->Exists();
  replaces_data_ |= identity->Exists() && std::filesystem::file_size(path) > 0;
}

void OutputGuard::Exempt(const std::string& path) {
  if (const auto identity = FileIdentity::Of(path)) paths_.erase(*identity);
}

void OutputGuard::Add(const std::string& name) {
  if (!IsWspecifier(name)) return AddFile(PathOf(name));
  const Wspecifier table = ParseWspecifier(name);
  if (!table.archive) {
    for (const std::string& path : FilesListedIn(table.script.value())) AddFile(path);
    return;
  }
  AddFile(PathOf(*table.archive));
  if (table.script) AddFile(PathOf(*table.script));
}

void OutputGuard::AllowInPlace(const std::string& input, const std::string& output) {
  const auto exempt_if_same = [&](const std::string& rxfilename, const std::string& wxfilename) {
    const bool is_same = IsSameFile(WholeFileOf(rxfilename), wxfilename);
    if (is_same) Exempt(wxfilename);
    return is_same;
  };
  if (!IsRspecifier(input)) {
    exempt_if_same(input, output);
    return;
  }
  if (!IsWspecifier(output)) return;
  const Rspecifier from = ParseRspecifier(input);
  const Wspecifier to = ParseWspecifier(output);
  if (to.flush) return;  // It takes the name at once, before all has been read.
  const std::optional<std::string>& counterpart = from.is_script ? to.script : to.archive;
  if (!counterpart || !exempt_if_same(from.name, *counterpart) || !from.is_script) return;
  std::string last;
  for (const std::string& path : FilesListedIn(from.name)) {
    if (std::exchange(last, path) == path) continue;
    if (!to.archive || IsSameFile(path, *to.archive)) Exempt(path);
  }
}

bool OutputGuard::IsWatching() { return current_guard != nullptr && current_guard->has_existing_; }

void OutputGuard::CheckInput(const std::filesystem::path& path) {
  if (!IsWatching()) return;
  const std::optional<FileIdentity> identity = FileIdentity::Of(path);
  const auto output =
      identity ? current_guard->paths_.find(*identity) : current_guard->paths_.end();
  if (output == current_guard->paths_.end()) return;
  Fail("{}: is named twice, as an output and as the input {}, and one of the two would be lost",
       output->second, path.string());
}

void OutputGuard::CheckInput(const StreamName& name) {
  if (name.kind == StreamName::kCommand) return;
  CheckInput(name.kind == StreamName::kStandard ? "/dev/stdin" : name.text);
}

}  // namespace doppio::detail
