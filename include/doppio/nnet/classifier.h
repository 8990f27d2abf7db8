/// The model that training makes, and the folder in which it is stored.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "doppio/nnet/acoustic-model.h"
#include "doppio/nnet/language-model.h"

namespace doppio {

/// A trained net, with all that is needed to apply it.
struct DOPPIO_API Classifier : AcousticModel {
  std::vector<std::string> labels;  ///< one for each output
  int32 sample_rate = 0;            ///< 0 if it was trained on a table of features

  // The MFCCs of audio are normalised by the training data's statistics, by each speaker's, or with
  // neither of these by each utterance's.
  bool normalized_globally = false;
  bool normalized_by_speaker = false;
  Matrix<double> cmvn_stats{};  ///< if they are normalised globally: for ApplyCmvn, with norm_vars

  /// If it was trained on a table: the median of the columns' standard deviations, by which other
  /// features are told from those. 0 if it is not known.
  double feature_deviation = 0;

  /// By name, the contents of what Kaldi's decode.sh needs beside final.mdl, such as tree.
  std::map<std::string, std::string> decoding_files{};

  /// A recogniser is a model that was trained with CTC. Its labels are `<blank>`, `<space>` and
  /// characters, and its features are a filterbank's, normalised globally.
  bool IsRecognizer() const { return language_model.has_value(); }
  std::optional<LanguageModel> language_model{};
  int32 frame_subsampling_factor = 1;  ///< of a recogniser's outputs
};

/// Writes labels.txt and model.json; cmvn.mat, lm.arpa, priors.vec, final.mdl and the decoding
/// files if it has them; and last final.raw. A model that is there already, or any other file of
/// those names, moves to a new folder backup-N, whose path is returned.
DOPPIO_API std::optional<std::filesystem::path> SaveClassifier(const Classifier& classifier,
                                                               const std::filesystem::path& dir);

/// Reads a folder that SaveClassifier or a Trainer wrote. It leaves out the transition model and
/// the decoding files.
DOPPIO_API Classifier LoadClassifier(const std::filesystem::path& dir);

}  // namespace doppio
