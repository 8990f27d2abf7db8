/// ViSQOL v3 (Chinen et al., 2020): how a degraded recording would be graded against its reference.
/// Options and results have the names that Google's implementation gives them.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "doppio/matrix/matrix.h"
#include "doppio/matrix/vector.h"

namespace doppio {

struct DOPPIO_API VisqolOptions {
  bool use_speech_mode = false;
  /// Speech mode's mapper: the lattice, or else the exponential, which needs no file.
  bool use_lattice_model = true;
  bool use_unscaled_speech_mos_mapping = false;
  /// The mapper's file, or a folder that holds it. If empty, the usual folders are searched.
  std::filesystem::path similarity_to_quality_model;
  /// How far from its own position a patch may match, in patches.
  int32 search_window_radius = 60;
  bool disable_global_alignment = false;
  bool disable_realignment = false;
  /// Scores whatever upstream scores. Otherwise a pair that ViSQOL cannot judge is refused: one at
  /// a rate that the mode is not for, with samples far beyond a full scale of 1, with a reference
  /// so quiet that noise scores well, or with a degraded signal that lacks much of the reference.
  bool as_upstream = false;
  /// Lifts only the refusal of a silent or quiet reference.
  bool allow_silent_reference = false;
  bool keep_spectrograms = false;
};

/// Times are in seconds, those of the degraded signal after its alignment. A patch with no match
/// has a similarity of 0, and degraded times of 0.
struct DOPPIO_API VisqolPatch {
  double similarity = 0;
  std::vector<double> freq_band_means;
  double ref_patch_start_time = 0;
  double ref_patch_end_time = 0;
  double deg_patch_start_time = 0;
  double deg_patch_end_time = 0;
};

struct DOPPIO_API VisqolResult {
  /// Why a pair of a batch has no score; empty if it has one.
  std::string error;
  std::vector<std::string> warnings;

  double moslqo = 0;  ///< from 1 to 5
  double vnsim = 0;   ///< the mean of fvnsim
  /// For each band, lowest first: the mean similarity, that of the worst tenth of the patches, its
  /// deviation, and the degraded signal's mean level above the floor.
  std::vector<double> fvnsim;
  std::vector<double> fvnsim10;
  std::vector<double> fstdnsim;
  std::vector<double> fvdegenergy;
  std::vector<double> center_freq_bands;
  std::vector<VisqolPatch> patch_sims;
  double alignment_lag_s = 0;  ///< negative if the degraded signal is late

  /// With keep_spectrograms: bands by frames, in decibels above the floor, and a frame's seconds.
  Matrix<double> reference_spectrogram;
  Matrix<double> degraded_spectrogram;
  double frame_shift_s = 0;
};

/// Refers to mono samples, with a full scale of 1, in a Vector or a CuVector or a part of one.
struct DOPPIO_API VisqolSignal {
  template <class Space>
  VisqolSignal(const VectorOps<double, Space>& samples)  // NOLINT(google-explicit-constructor)
      : data(samples.Data()), size(samples.Dim()), on_gpu(OnGpu(Space{})) {}

  const double* data;
  int32 size;
  bool on_gpu;
};

struct DOPPIO_API VisqolPair {
  VisqolSignal reference;
  VisqolSignal degraded;
  int32 sample_rate;
};

/// Scores on the GPU once one is selected, wherever the samples lie, and until then on the CPU. A
/// result depends on neither that, its batch, nor the number of threads. Threads may share a
/// Visqol.
class DOPPIO_API Visqol {
 public:
  static constexpr int32 kMaxSamples = 1 << 28;

  /// Loads the mapper, or throws.
  explicit Visqol(const VisqolOptions& options = {});

  /// Throws if the pair cannot be scored.
  VisqolResult Score(const VisqolSignal& reference, const VisqolSignal& degraded,
                     int32 sample_rate) const;

  /// Lengths and rates may be mixed. A pair that cannot be scored has the cause in its result.
  std::vector<VisqolResult> Score(const std::vector<VisqolPair>& pairs) const;

  const VisqolOptions& Options() const;

  /// The rate that the mode is meant for: 48000 or 16000.
  int32 SampleRate() const;
  int32 NumBands() const;

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace doppio
