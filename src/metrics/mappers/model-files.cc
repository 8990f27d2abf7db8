#include "metrics/mappers/model-files.h"

#include <cstdlib>
#include <vector>

#include "base/check.h"
#include "io/stream/input.h"
#include "io/stream/output.h"
#include "metrics/mappers/download.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

fs::path FromEnvironment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// As the XDG Base Directory Specification has it; empty if there is no home.
fs::path UsersFolder() {
  const fs::path data = FromEnvironment("XDG_DATA_HOME");
  if (data.is_absolute()) return data / "doppio/model";
  const fs::path home = FromEnvironment("HOME");
  return home.empty() ? home : home / ".local/share/doppio/model";
}

}  // namespace

fs::path FolderForModels() {
  for (const fs::path& folder : {FromEnvironment("DOPPIO_MODEL_DIR"), UsersFolder()}) {
    if (!folder.empty()) return folder;
  }
  Fail("there is no folder for the models: neither DOPPIO_MODEL_DIR nor HOME is set");
}

fs::path FindModel(const ModelFile& model, const fs::path& given) {
  constexpr const char* kAdvice = "`doppio fetch-models` downloads ViSQOL's models";
  std::error_code ignored;
  std::vector<fs::path> folders{given};
  if (given.empty()) {
    folders = {FromEnvironment("DOPPIO_MODEL_DIR"), "./model", UsersFolder()};
  } else if (!fs::exists(given, ignored)) {
    Fail("the model {} does not exist; {}", given.string(), kAdvice);
  } else if (!fs::is_directory(given, ignored)) {
    return given;
  }
  std::string searched;
  for (const fs::path& folder : folders) {
    if (folder.empty()) continue;
    if (fs::exists(folder / model.name, ignored)) return folder / model.name;
    searched += (searched.empty() ? "" : " or ") + folder.string();
  }
  Fail("the model {} is not in {}; {}", model.name, searched, kAdvice);
}

bool FetchModel(const ModelFile& model, std::string_view source, const fs::path& folder) {
  constexpr size_t kMaxBytes = size_t{64} << 20;
  const fs::path path = folder / model.name;
  std::error_code error;
  if (fs::exists(path, error)) {
    if (Sha256(ReadWholeFile(path, kMaxBytes)) == model.sha256) return false;
    Fail("{}: is not upstream's file, by its SHA-256; move it away to fetch that", path.string());
  }
  const std::string url =
      fmt::format("{}{}{}", source, source.ends_with('/') ? "" : "/", model.name);
  const std::string bytes = Download(url, kMaxBytes);
  if (const std::string found = Sha256(bytes); found != model.sha256) {
    Fail("{}: its SHA-256 is {}, but must be {}", url, found, model.sha256);
  }
  fs::create_directories(folder, error);
  if (error) Fail("cannot make the folder {}: {}", folder.string(), error.message());
  WriteWholeFile(path, bytes, Output::kDurable);
  return true;
}

}  // namespace doppio::detail
