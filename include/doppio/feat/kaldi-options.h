/// The options of Kaldi's features. Their names and defaults are those of its flags.
#pragma once

#include <string>

#include "doppio/base/options-itf.h"

namespace doppio {

struct DOPPIO_API FrameOptions {
  float sample_frequency = 16000;
  float frame_length = 25;  ///< in milliseconds
  float frame_shift = 10;
  /// Keep only frames that fit the signal; otherwise centre them, and mirror the signal's ends.
  bool snip_edges = true;
  float dither = 1;  ///< the noise's standard deviation, where full scale is 32768
  bool remove_dc_offset = true;
  float preemphasis_coefficient = 0.97F;
  std::string window_type = "povey";  ///< or hanning, hamming, sine, blackman, rectangular
  float blackman_coeff = 0.42F;
  bool round_to_power_of_two = true;

  void Register(OptionsItf* options);
};

struct DOPPIO_API MelOptions {
  int32 num_mel_bins = 23;
  float low_freq = 20;
  float high_freq = 0;  ///< 0 or less counts from half the sample rate
  float vtln_warp = 1;
  float vtln_low = 100;
  float vtln_high = -500;  ///< less than 0 counts from half the sample rate

  void Register(OptionsItf* options);
};

struct DOPPIO_API FbankOptions {
  FrameOptions frame;
  MelOptions mel;
  bool use_energy = false;  ///< the log energy is an extra column
  bool raw_energy = true;   ///< taken before pre-emphasis and the window
  float energy_floor = 0;
  bool htk_compat = false;  ///< that column is the last, and not the first
  bool use_log_fbank = true;
  bool use_power = true;  ///< and not magnitudes

  void Register(OptionsItf* options);
};

struct DOPPIO_API MfccOptions {
  FrameOptions frame;
  MelOptions mel;
  int32 num_ceps = 13;
  bool use_energy = true;  ///< the log energy replaces the first coefficient
  bool raw_energy = true;
  float energy_floor = 0;
  float cepstral_lifter = 22;
  bool htk_compat = false;  ///< the first coefficient goes last

  void Register(OptionsItf* options);
};

}  // namespace doppio
