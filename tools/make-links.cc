#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "commands.h"
#include "doppio/base/log.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

/// A recipe may give the programs for nets a component or a flag that doppio lacks, so those stay
/// Kaldi's.
bool CanStandIn(const KaldiCommand& command) {
  return std::string_view(command.name).find("nnet") == std::string_view::npos;
}

void MakeLinks(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const fs::path program = fs::read_symlink("/proc/self/exe");
  const auto is_ours = [&](const fs::path& link) {
    return fs::is_symlink(link) && fs::read_symlink(link).filename() == program.filename();
  };
  for (const KaldiCommand& command : KaldiCommands()) {
    const fs::path link = folder / command.name;
    if (!CanStandIn(command) || is_ours(link) || !fs::exists(fs::symlink_status(link))) continue;
    detail::Fail("{} exists and is not a link to doppio; name another folder", link.string());
  }
  fs::create_directories(folder);
  for (const KaldiCommand& command : KaldiCommands()) {
    const fs::path link = folder / command.name;
    if (is_ours(link)) fs::remove(link);
    if (CanStandIn(command)) fs::create_symlink(program, link);
  }
  detail::Log(fmt::format("made {} links in {}; put it before Kaldi's folders in PATH",
                          std::ranges::count_if(KaldiCommands(), CanStandIn), folder.string()));
}

}  // namespace

void AddMakeLinks(CLI::App* app) {
  const auto folder = std::make_shared<std::string>();
  CLI::App* command = app->add_subcommand(
      "make-links", "Link Kaldi's names to this program, so that scripts need no change");
  command->add_option("DIR", *folder, "Where to put the links; it is made if need be")->required();
  command->footer("Example:\n  doppio make-links bin && export PATH=$PWD/bin:$PATH");
  command->callback([folder] { MakeLinks(*folder); });
}

}  // namespace doppio::tools
