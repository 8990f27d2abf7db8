/// The files of a training run, and the lock that keeps a second run away from them.
#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <span>

#include "io/stream/child.h"

namespace doppio::detail {

/// The folder of a training run.
class ExperimentDir {
 public:
  static constexpr const char* kNet = "final.raw";  ///< the sign that the run is finished
  static constexpr const char* kAcousticModel = "final.mdl";
  static constexpr const char* kPriors = "priors.vec";
  static constexpr const char* kCmvnStats = "cmvn.mat";
  static constexpr const char* kLabels = "labels.txt";
  static constexpr const char* kLanguageModel = "lm.arpa";
  static constexpr const char* kSettings = "model.json";
  static constexpr const char* kCheckpoint = "checkpoint";
  static constexpr const char* kPreviousCheckpoint = "checkpoint.previous";
  static constexpr const char* kMetrics = "metrics.jsonl";
  static constexpr const char* kReport = "report.html";
  static constexpr const char* kTree = "tree";
  static constexpr const char* kCmvnOptions = "cmvn_opts";
  static constexpr const char* kSubsampling = "frame_subsampling_factor";
  /// Users may have put the last kDecodingFiles of these there before a run.
  static constexpr std::array kFiles = {
      kNet,           kAcousticModel, kPriors,      kCmvnStats,          kLabels,
      kSettings,      kMetrics,       kReport,      kPreviousCheckpoint, kCheckpoint,
      kLanguageModel, kTree,          kCmvnOptions, kSubsampling};
  static constexpr size_t kDecodingFiles = 3;

  /// Makes the folder if it does not exist.
  explicit ExperimentDir(std::filesystem::path path);

  const std::filesystem::path& Path() const { return path_; }
  bool Has(const char* file) const;
  bool Holds(const char* file, std::string_view contents) const;
  void Write(const char* file, std::string_view contents) const;
  /// With `keep_last`, the one that is there becomes the previous checkpoint.
  void WriteCheckpoint(std::string_view contents, bool keep_last) const;

  /// Keeps other runs out while this lives, where the file system has locks, and removes the
  /// temporary files that a killed run left. Throws unless files can be written.
  void Claim();

  /// Moves those files to a new folder backup-N, if there are any.
  std::optional<std::filesystem::path> BackUp(std::span<const char* const> files = kFiles) const;

 private:
  std::filesystem::path path_;
  FileDescriptor lock_;
};

}  // namespace doppio::detail
