/// The LSTM nonlinearity with peepholes, as functors for ForEach whose columns are the H cells.
/// docs/matrix.md has the formulas, with the same letters.
#pragma once

#include "doppio/kernels/view.h"
#include "kernels/ops/elementwise.h"

namespace doppio::detail::ops {

#ifdef __CUDACC__
constexpr bool kCompilingForGpu = true;
#else
constexpr bool kCompilingForGpu = false;
#endif

/// i, f, g, o and h, in that order.
inline constexpr int32 kLstmActivations = 5;
inline constexpr int32 kLstmPeepholes = 3;

/// One cell in one row, computed forwards.
template <class T>
struct LstmCell {
  T si, sf, so;
  T wi, wf, wo;
  T c0, i, f, g, c, o, h;
};

/// kScaled says whether each row of X ends in three scalars.
template <class T, bool kScaled>
struct LstmInputs {
  View<T> x;
  View<T> peepholes;

  DOPPIO_HD int64 Cells() const { return peepholes.shape.cols; }

  DOPPIO_HD LstmCell<T> Compute(int64 r, int32 cell) const {
    const int64 n = Cells();
    const T* in = x.Row(r) + cell;
    const T* scalars = x.Row(r) + kLstmActivations * n;
    LstmCell<T> a;
    a.si = kScaled ? scalars[0] : T(1);
    a.sf = kScaled ? scalars[1] : T(1);
    a.so = kScaled ? scalars[2] : T(1);
    a.wi = peepholes.Row(0)[cell];
    a.wf = peepholes.Row(1)[cell];
    a.wo = peepholes.Row(2)[cell];
    a.c0 = in[4 * n];
    a.i = Sigmoid{}(in[0] + a.wi * a.c0);
    a.f = Sigmoid{}(in[n] + a.wf * a.c0);
    a.g = math::Tanh(in[2 * n]);
    a.c = a.sf * a.f * a.c0 + a.si * a.i * a.g;
    a.o = Sigmoid{}(in[3 * n] + a.wo * a.c);
    a.h = math::Tanh(a.c);
    return a;
  }
};

template <class T, bool kScaled>
struct LstmForward {
  LstmInputs<T, kScaled> inputs;
  View<T> y;
  DOPPIO_HD void operator()(int32 r, int32 cell) const {
    const LstmCell<T> a = inputs.Compute(r, cell);
    y.Row(r)[cell] = a.c;
    y.Row(r)[inputs.Cells() + cell] = a.so * a.o * a.h;
  }
};

/// Self-repair: an activation whose mean slope is too low is pushed back towards its middle.
template <class T>
struct LstmRepair {
  View<double> slope_sums;
  const T* config;
  double count;

  DOPPIO_HD bool IsOn(int32 k, int32 cell) const {
    return slope_sums.Row(k)[cell] / (count + 1) < config[k];
  }
  DOPPIO_HD T Rate(int32 k, int32 cell) const {
    const T rate = config[kLstmActivations + k];
    return (IsOn(k, cell) ? T(1) : T(0)) * rate;  // A select would make the load conditional.
  }
};

/// A band's sums are blocks of H: the activations, their slopes, and the peepholes' gradients.
inline constexpr int32 kLstmSums = 2 * kLstmActivations + kLstmPeepholes;

/// The rows of a band. The CPU's loop over the cells is vectorised only with one.
DOPPIO_HD constexpr int32 LstmBand(bool on_gpu) { return on_gpu ? 8 : 1; }

/// Takes a band of rows. Either output may have null data.
template <class T, bool kScaled>
struct LstmBackward {
  LstmInputs<T, kScaled> inputs;
  View<T> e;
  LstmRepair<T> repair;
  View<T> dx;
  View<T> band_sums;

  DOPPIO_HD void operator()(int32 band, int32 cell) const {
    constexpr int32 kBand = LstmBand(kCompilingForGpu);
    const int64 n = inputs.Cells();
    T rates[kLstmActivations];
    DOPPIO_UNROLL
    for (int32 k = 0; k < kLstmActivations; ++k) rates[k] = repair.Rate(k, cell);
    T sums[kLstmSums] = {};
    for (int32 step = 0; step < kBand; ++step) {
      const int64 r = int64{band} * kBand + step;
      if (step > 0 && r >= e.shape.rows) break;
      const auto [si, sf, so, wi, wf, wo, c0, i, f, g, c, o, h] = inputs.Compute(r, cell);
      const T ec = e.Row(r)[cell];
      const T em = e.Row(r)[n + cell];
      const T slopes[] = {i * (1 - i), f * (1 - f), 1 - g * g, o * (1 - o), 1 - h * h};
      const T d_o = slopes[3] * so * h * em - (2 * o - 1) * rates[3];
      const T d_c = slopes[4] * so * o * em + ec + wo * d_o - h * rates[4];
      const T d_i = slopes[0] * si * g * d_c - (2 * i - 1) * rates[0];
      const T d_f = slopes[1] * sf * c0 * d_c - (2 * f - 1) * rates[1];
      const T d_g = slopes[2] * si * i * d_c - g * rates[2];
      const T terms[kLstmSums] = {i,         f,         g,         o,         h,
                                  slopes[0], slopes[1], slopes[2], slopes[3], slopes[4],
                                  c0 * d_i,  c0 * d_f,  c * d_o};
      DOPPIO_UNROLL
      for (int32 k = 0; k < kLstmSums; ++k) sums[k] += terms[k];
      if (dx.data == nullptr) continue;
      const T row[] = {d_i, d_f, d_g, d_o, wi * d_i + wf * d_f + sf * f * d_c};
      DOPPIO_UNROLL
      for (int32 k = 0; k < kLstmActivations; ++k) dx.Row(r)[k * n + cell] = row[k];
    }
    if (band_sums.data == nullptr) return;
    DOPPIO_UNROLL
    for (int32 k = 0; k < kLstmSums; ++k) band_sums.Row(band)[k * n + cell] = sums[k];
  }
};

/// Hands the totals of all bands to the statistics of activation k.
template <class T>
struct LstmStatistics {
  View<double> totals;  ///< a row for each kind of sum
  LstmRepair<T> repair;
  T rows;
  View<T> d_peepholes;
  View<double> value_sums;
  View<double> slope_sums;
  View<T> repairs;

  DOPPIO_HD void operator()(int32 k, int32 cell) const {
    repairs.Row(k)[cell] = repair.IsOn(k, cell) ? rows : T(0);  // Before its slopes change.
    value_sums.Row(k)[cell] += totals.Row(k)[cell];
    slope_sums.Row(k)[cell] += totals.Row(kLstmActivations + k)[cell];
    if (k >= kLstmPeepholes) return;
    d_peepholes.Row(k)[cell] = static_cast<T>(totals.Row(2 * kLstmActivations + k)[cell]);
  }
};

}  // namespace doppio::detail::ops
