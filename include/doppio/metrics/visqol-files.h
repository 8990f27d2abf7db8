/// ViSQOL on audio files.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "doppio/metrics/visqol.h"

namespace doppio {

struct DOPPIO_API FilePair {
  std::string reference;
  std::string degraded;
  /// What is wrong with this entry of a list, if anything. It becomes the pair's error.
  std::string error = {};
};

/// A CSV file with a header and two paths in each row.
DOPPIO_API std::vector<FilePair> ReadPairList(const std::filesystem::path& path);

/// The audio files under two folders, in order, paired by their relative names, or failing that by
/// those without their extensions. A file with no partner gives a pair with an error.
DOPPIO_API std::vector<FilePair> PairFolders(const std::filesystem::path& references,
                                             const std::filesystem::path& degraded);

/// Whether scoring these files gains more from a GPU than its start costs, given NumThreads().
DOPPIO_API bool RepaysGpu(const std::vector<FilePair>& pairs);

struct DOPPIO_API ScoreFilesOptions {
  bool resample = false;  ///< to the mode's rate
  /// If set, it is called once decoding has begun, which then hides the time that a GPU takes to
  /// start.
  std::function<void()> select_device;
};

/// Decodes on all threads while it scores, in bounded memory. It calls report(index, result) on the
/// calling thread, in the list's order, as results come. A pair that fails has the cause in its
/// result.
DOPPIO_API void ScoreFiles(const Visqol& visqol, const std::vector<FilePair>& pairs,
                           const ScoreFilesOptions& options,
                           const std::function<void(size_t, const VisqolResult&)>& report);

}  // namespace doppio
