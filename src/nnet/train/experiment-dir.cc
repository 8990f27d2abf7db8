#include "nnet/train/experiment-dir.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <thread>

#include "base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/timer.h"
#include "io/stream/input.h"
#include "io/stream/output.h"

namespace doppio::detail {

namespace fs = std::filesystem;

ExperimentDir::ExperimentDir(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error) Fail("cannot make the directory {}: {}", path_.string(), error.message());
}

bool ExperimentDir::Has(const char* file) const { return exists(symlink_status(path_ / file)); }

bool ExperimentDir::Holds(const char* file, std::string_view contents) const {
  std::error_code ignored;
  return fs::file_size(path_ / file, ignored) == contents.size() &&
         ReadWholeFile(path_ / file, contents.size()) == contents;
}

void ExperimentDir::WriteCheckpoint(std::string_view contents, bool keep_last) const {
  Output output(FileOrStandard(path_ / kCheckpoint), Output::kDurable);
  output.Stream() << contents;
  output.Finish();
  std::error_code ignored;  // There may be none yet.
  if (keep_last) fs::rename(path_ / kCheckpoint, path_ / kPreviousCheckpoint, ignored);
  output.Close();
}

void ExperimentDir::Write(const char* file, std::string_view contents) const {
  WriteWholeFile(path_ / file, contents, Output::kDurable);
}

void ExperimentDir::Claim() {
  constexpr double kPatience = 10;  // A run that was just killed may take seconds to let go.
  // NFS and Lustre lock a folder on one machine only, and a file only if it is open for writing.
  const fs::path lock = path_ / ".lock";
  lock_ = FileDescriptor(open(lock.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (lock_.Number() < 0) Fail("cannot write {}: {}", lock.string(), std::strerror(errno));
  for (const Timer timer; flock(lock_.Number(), LOCK_EX | LOCK_NB) != 0;) {
    if (errno != EWOULDBLOCK) {
      Warn(fmt::format("cannot lock {}: {}; start no other run there", lock.string(),
                       std::strerror(errno)));
      break;
    }
    if (timer.Elapsed() > kPatience) Fail("{}: another run is training there", path_.string());
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  Output trial(FileOrStandard(path_ / kCheckpoint), Output::kDurable);
  trial.Stream() << '?';
  trial.Flush();
  for (const fs::path& file : fs::directory_iterator(path_)) {  // NAME.PID-N.tmp
    const bool ours = std::ranges::count(kFiles, file.stem().stem().string()) > 0;
    if (ours && fnmatch("*.[0-9]*-[0-9]*.tmp", file.filename().c_str(), 0) == 0) fs::remove(file);
  }
}

std::optional<fs::path> ExperimentDir::BackUp(std::span<const char* const> files) const try {
  std::optional<fs::path> backup;
  for (const char* name : files) {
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
