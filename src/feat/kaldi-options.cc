#include "doppio/feat/kaldi-options.h"

namespace doppio {
namespace {

template <class Options>
void RegisterShared(Options* own, OptionsItf* options) {
  own->frame.Register(options);
  own->mel.Register(options);
  options->Register("raw-energy", &own->raw_energy,
                    "Take the energy before pre-emphasis and window");
  options->Register("energy-floor", &own->energy_floor, "If positive, the least energy");
  options->Register("htk-compat", &own->htk_compat, "Put the energy, or C0, last");
}

}  // namespace

void FrameOptions::Register(OptionsItf* options) {
  options->Register("sample-frequency", &sample_frequency, "The rate of the analysis, in Hz");
  options->Register("frame-length", &frame_length, "In milliseconds");
  options->Register("frame-shift", &frame_shift, "In milliseconds");
  options->Register("snip-edges", &snip_edges, "Keep only frames that fit; else mirror the ends");
  options->Register("dither", &dither, "The standard deviation of added noise; 0 adds none");
  options->Register("remove-dc-offset", &remove_dc_offset, "Subtract each frame's mean");
  options->Register("preemphasis-coefficient", &preemphasis_coefficient, "From 0 to 1");
  options->Register("window-type", &window_type,
                    "povey, hanning, hamming, sine, blackman or rectangular");
  options->Register("blackman-coeff", &blackman_coeff, "The constant of the Blackman window");
  options->Register("round-to-power-of-two", &round_to_power_of_two, "Pad each frame for the FFT");
}

void MelOptions::Register(OptionsItf* options) {
  options->Register("num-mel-bins", &num_mel_bins, "Triangular filters; at least 3");
  options->Register("low-freq", &low_freq, "Where the filters start, in Hz");
  options->Register("high-freq", &high_freq, "Where they end; 0 or less counts from half the rate");
  options->Register("vtln-warp", &vtln_warp, "The warp for the length of the vocal tract");
  options->Register("vtln-low", &vtln_low, "The warp's lower knee, in Hz");
  options->Register("vtln-high", &vtln_high, "Its upper knee; below 0 counts from half the rate");
}

void FbankOptions::Register(OptionsItf* options) {
  RegisterShared(this, options);
  options->Register("use-energy", &use_energy, "Add a column of the log energy");
  options->Register("use-log-fbank", &use_log_fbank, "Take the filters' logarithms");
  options->Register("use-power", &use_power, "Filter powers, and not magnitudes");
}

void MfccOptions::Register(OptionsItf* options) {
  RegisterShared(this, options);
  options->Register("use-energy", &use_energy, "Replace C0 with the log energy");
  options->Register("num-ceps", &num_ceps, "Coefficients, C0 included; at most --num-mel-bins");
  options->Register("cepstral-lifter", &cepstral_lifter, "Scales the coefficients; 0 does not");
}

}  // namespace doppio
