#include <fmt/core.h>

#include <memory>

#include "commands.h"
#include "metrics/mappers/model-files.h"

namespace doppio::tools {
namespace {

struct FetchFlags {
  std::string folder;
  std::string mirror{detail::kModelSource};
};

void FetchModels(const FetchFlags& flags) {
  namespace fs = std::filesystem;
  const fs::path folder = flags.folder.empty() ? detail::FolderForModels() : fs::path(flags.folder);
  for (const detail::ModelFile& model : {detail::kSvrModel, detail::kLatticeModel}) {
    const bool fetched = detail::FetchModel(model, flags.mirror, folder);
    fmt::print("{} {}\n", fetched ? "fetched" : "already have", (folder / model.name).string());
  }
}

}  // namespace

void AddFetchModels(CLI::App* app) {
  const auto flags = std::make_shared<FetchFlags>();
  CLI::App* command = app->add_subcommand(
      "fetch-models", "Download ViSQOL's two model files, and check their SHA-256");
  command->add_option(
      "--dir", flags->folder,
      "Where to put them; by default $DOPPIO_MODEL_DIR, or ~/.local/share/doppio/model");
  command->add_option("--mirror", flags->mirror, "The URL of a folder that has both")
      ->capture_default_str();
  command->footer("Example:\n  doppio fetch-models");
  command->callback([flags] { FetchModels(*flags); });
}

}  // namespace doppio::tools
