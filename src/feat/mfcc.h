#pragma once

#include "doppio/feat/framing.h"
#include "doppio/feat/mel-banks.h"
#include "doppio/matrix/matrix.h"

namespace doppio {

/// The names and defaults are those of Kaldi's compute-mfcc-feats.
struct MfccOptions {
  FrameOptions frame;
  MelOptions mel;
  int32 num_ceps = 13;
  bool use_energy = true;  ///< the log energy replaces the first coefficient
  bool raw_energy = true;  ///< taken before pre-emphasis and the window
  float energy_floor = 0;
  float cepstral_lifter = 22;
  bool htk_compat = false;  ///< the first coefficient goes last
};

/// Kaldi's mel-frequency cepstral coefficients, on the CPU. Threads may share one object.
class Mfcc {
 public:
  explicit Mfcc(const MfccOptions& options);

  /// A row for each frame; empty if the signal is too short for one. Full scale is 32768.
  Matrix<float> Compute(const VectorBase<float>& signal) const;

 private:
  MfccOptions options_;
  detail::Framer framer_;
  detail::MelBanks banks_;
  Matrix<float> transform_;  ///< the DCT, the lifter and the order of the output, in one
};

}  // namespace doppio
