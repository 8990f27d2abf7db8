#include "doppio/nnet/experiment-dir.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "doppio/base/check.h"
#include "doppio/base/timer.h"
#include "doppio/io/output.h"

namespace doppio::detail {

namespace fs = std::filesystem;

ExperimentDir::ExperimentDir(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) Fail("cannot make the directory {}: {}", path_.string(), error.message());
}

bool ExperimentDir::Has(const char* file) const { return exists(symlink_status(path_ / file)); }

void ExperimentDir::Write(const char* file, std::string_view contents) const {
  WriteWholeFile(path_ / file, contents, Output::kDurable);
}

void ExperimentDir::Claim() {
  constexpr double kPatience = 10;  // A run that was just killed may take seconds to let go.
  lock_ = Descriptor(open(path_.c_str(), O_RDONLY | O_CLOEXEC));
  for (const Timer timer; flock(lock_.Number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
    if (timer.Elapsed() > kPatience) Fail("{}: another run is training there", path_.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  Output trial(FileOrStandard(path_ / kCheckpoint), Output::kDurable);
  trial.Stream() << '?';
  trial.Flush();
  for (const fs::path& file : fs::directory_iterator(path_)) {  // NAME.PID-N.tmp
    const bool ours = std::ranges::count(kFiles, file.stem().stem().string()) > 0;
    if (ours && file.extension() == ".tmp") fs::remove(file);
  }
}

std::optional<fs::path> ExperimentDir::BackUp() const try {
  std::optional<fs::path> backup;
  for (const char* name : kFiles) {
    if (!Has(name)) continue;
    for (int n = 1; !backup; ++n) {
      const fs::path candidate = path_ / fmt::format("backup-{}", n);
      if (!fs::exists(candidate) && fs::create_directory(candidate)) backup = candidate;
    }
    fs::rename(path_ / name, *backup / name);
  }
  return backup;
} catch (const fs::filesystem_error& error) {
  Fail("cannot back up the model in {}: {}", path_.string(), error.code().message());
}

}  // namespace doppio::detail
