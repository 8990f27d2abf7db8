#include "metrics/batch/visqol-plot.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>

namespace doppio::detail {
namespace {

constexpr int32 kLeft = 78;
constexpr int32 kWidth = 900;
constexpr int32 kHeight = 192;
constexpr int32 kPitch = kHeight + 56;
constexpr int32 kTop = 64;
constexpr uint32 kNoValue = 0xDDDDDD;

/// From dark blue at 0 through green to yellow at 1, in 64 steps of rising lightness.
uint32 Colour(double share) {
  constexpr int kStops[][3] = {
      {30, 10, 70}, {55, 85, 140}, {35, 145, 140}, {100, 200, 100}, {250, 230, 40}};
  const double at = std::round(std::clamp(share, 0.0, 1.0) * 64) / 16;
  const int low = std::min(static_cast<int>(at), 3);
  uint32 rgb = 0;
  for (int c = 0; c < 3; ++c) {
    rgb = rgb << 8 | static_cast<uint32>(std::lerp(kStops[low][c], kStops[low + 1][c], at - low));
  }
  return rgb;
}

/// The value of a band between two times, if it has one.
using Values = std::function<std::optional<double>(int32 band, double start, double end)>;

class Plot {
 public:
  Plot(const VisqolResult& result, double seconds)
      : centres_(result.center_freq_bands), seconds_(seconds) {
    picture_.labels.push_back(
        {kLeft, 16,
         fmt::format("MOS-LQO {:.3f}, mean similarity {:.3f}", result.moslqo, result.vnsim)});
  }

  /// Values from 0 to `top` get the colours.
  void AddPanel(const std::string& title, double top, const Values& values) {
    picture_.labels.push_back({kLeft, y_ - 16, title});
    const auto bands = static_cast<int32>(centres_.size());
    for (int32 b = 0; b < bands; ++b) {
      const int32 y = y_ + kHeight - (b + 1) * kHeight / bands;
      const int32 height = y_ + kHeight - b * kHeight / bands - y;
      for (int32 x = 0; x < kWidth; ++x) {
        const std::optional<double> value =
            values(b, x * seconds_ / kWidth, (x + 1) * seconds_ / kWidth);
        const uint32 rgb = value ? Colour(*value / top) : kNoValue;
        if (x > 0 && picture_.boxes.back().rgb == rgb) {
          ++picture_.boxes.back().width;
        } else {
          picture_.boxes.push_back({kLeft + x, y, 1, height, rgb});
        }
      }
      if (b % 5 == 0) AddFrequency(centres_[b], y + height / 2);
    }
    AddTimes();
    AddScale(top);
    y_ += kPitch;
  }

  Picture Take() { return std::move(picture_); }

 private:
  void AddFrequency(double hertz, int32 y) {
    const std::string text = fmt::format("{:.0f} Hz", hertz);
    const int32 width = static_cast<int32>(text.size()) * Picture::kLetterWidth;
    picture_.labels.push_back({kLeft - 4 - width, y - Picture::kLetterHeight / 2, text});
  }

  void AddTimes() {
    double step = std::pow(10, std::floor(std::log10(seconds_ / 5)));
    if (seconds_ / step > 12) step *= seconds_ / step > 24 ? 5 : 2;
    for (int32 i = 0; i * step <= seconds_; ++i) {
      const int32 x = kLeft + static_cast<int32>(i * step / seconds_ * kWidth);
      picture_.boxes.push_back({x, y_ + kHeight, 1, 4, 0});
      picture_.labels.push_back({x - 3, y_ + kHeight + 7, fmt::format("{:g} s", i * step)});
    }
  }

  void AddScale(double top) {
    const int32 x = kLeft + kWidth + 16;
    for (int32 y = 0; y < kHeight; y += 3) {
      picture_.boxes.push_back({x, y_ + y, 14, 3, Colour(1 - y / (kHeight - 3.0))});
    }
    picture_.labels.push_back({x + 20, y_, fmt::format("{:g}", top)});
    picture_.labels.push_back({x + 20, y_ + kHeight - Picture::kLetterHeight, "0"});
  }

  const std::vector<double>& centres_;
  double seconds_;
  int32 y_ = kTop;
  Picture picture_{kLeft + kWidth + 70, kTop + 3 * kPitch - 24, {}, {}};
};

Values MeanLevels(const Matrix<double>& spectrogram, double period) {
  return [&spectrogram, period](int32 band, double start, double end) -> std::optional<double> {
    const auto first = static_cast<int32>(start / period);
    if (first >= spectrogram.NumCols()) return std::nullopt;
    const int32 count = std::clamp<int32>(end / period - first, 1, spectrogram.NumCols() - first);
    return spectrogram.Row(band).Range(first, count).Sum() / count;
  };
}

Values MeanSimilarities(const std::vector<VisqolPatch>& patches) {
  return [&patches](int32 band, double start, double end) -> std::optional<double> {
    double sum = 0, count = 0;
    for (const VisqolPatch& patch : patches) {
      if (patch.ref_patch_start_time >= end || patch.ref_patch_end_time <= start) continue;
      sum += patch.freq_band_means[band];
      ++count;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
  };
}

}  // namespace

Picture PlotVisqol(const VisqolResult& result) {
  const Matrix<double>&reference = result.reference_spectrogram,
        &degraded = result.degraded_spectrogram;
  const double period = result.frame_shift_s;
  const double top = std::ceil(std::max({reference.Max(), degraded.Max(), 1.0}));
  Plot plot(result, period * std::max(reference.NumCols(), degraded.NumCols()));
  plot.AddPanel("Reference (dB above the floor)", top, MeanLevels(reference, period));
  plot.AddPanel("Degraded, aligned (dB above the floor)", top, MeanLevels(degraded, period));
  plot.AddPanel("Similarity of each patch (grey: not compared)", 1,
                MeanSimilarities(result.patch_sims));
  return plot.Take();
}

}  // namespace doppio::detail
