#include "io/plot/axes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace doppio::detail {
namespace {

using Label = Picture::Label;

constexpr double kTickLength = 4;
constexpr double kTextLine = 17;
/// A value that misses a tick by this share of a step, as a float may, counts as on it.
constexpr double kRounding = 1e-5;

/// The multiples of the step that lie within the range.
std::vector<double> TicksOf(const AxisRange& range) {
  const double first = std::ceil(range.low / range.step - kRounding);
  std::vector<double> ticks;
  for (int32 i = 0; first + i <= range.high / range.step + kRounding; ++i) {
    ticks.push_back((first + i) * range.step);
  }
  return ticks;
}

}  // namespace

AxisRange AxisRange::Exact(double low, double high, int32 ticks) {
  // The step is 1, 2 or 5 times a power of ten.
  const double least = std::max({high - low, 1e-3 * std::abs(high), 1e-12}) / ticks;
  const double unit = std::pow(10, std::floor(std::log10(least)));
  const double units = least / unit;
  return {low, high, unit * (units > 5 ? 10 : units > 2 ? 5 : units > 1 ? 2 : 1)};
}

AxisRange AxisRange::Rounded(double low, double high) {
  const double step = Exact(low, high).step;
  const double first = std::floor(low / step + kRounding);
  return {first * step, std::max(std::ceil(high / step - kRounding), first + 1) * step, step};
}

Axes::Axes(Picture* picture, Picture::Box frame, AxisRange x, AxisRange y, const std::string& title)
    : picture_(picture), frame_(frame), x_(x), y_(y) {
  picture->labels.push_back({.at = {frame.x, frame.y - 10}, .text = title, .is_bold = true});
}

Picture::Point Axes::ToPixels(Picture::Point at) const {
  return {frame_.x + frame_.width * (at.x - x_.low) / (x_.high - x_.low),
          frame_.y + frame_.height * (y_.high - at.y) / (y_.high - y_.low)};
}

void Axes::AddXTicks(const std::string& name) {
  const double bottom = frame_.y + frame_.height;
  for (const double tick : TicksOf(x_)) {
    const double x = ToPixels({tick, y_.low}).x;
    picture_->lines.push_back({{{x, bottom}, {x, bottom + kTickLength}}});
    picture_->labels.push_back(
        {{x, bottom + kTextLine}, fmt::format("{:.7g}", tick), Label::kMiddle});
  }
  picture_->labels.push_back(
      {{frame_.x + frame_.width / 2, bottom + 2 * kTextLine}, name, Label::kMiddle});
}

void Axes::AddYTicks(bool grid) {
  for (const double tick : TicksOf(y_)) {
    if (grid) {
      picture_->lines.push_back({{ToPixels({x_.low, tick}), ToPixels({x_.high, tick})}, 0xDDDDDD});
    }
    AddYTick(tick, fmt::format("{:.7g}", tick));
  }
}

void Axes::AddYTick(double y, const std::string& text) {
  const Picture::Point at = ToPixels({x_.low, y});
  picture_->lines.push_back({{{at.x - kTickLength, at.y}, at}});
  picture_->labels.push_back({{at.x - 2 * kTickLength, at.y + 4}, text, Label::kEnd});
}

void Axes::AddCurve(const std::vector<Picture::Point>& points, uint32 rgb,
                    const std::string& name) {
  if (points.empty()) return;
  Picture::Line line{{}, rgb, 2};
  for (const Picture::Point point : points) line.points.push_back(ToPixels(point));
  const Picture::Point end = line.points.back();
  picture_->lines.push_back(std::move(line));
  picture_->lines.push_back({{end, {end.x + 0.1, end.y}}, rgb, 6});  // Some browsers need a length.
  const double x = frame_.x + frame_.width - 80 * curves_++;
  picture_->labels.push_back(
      {{x, frame_.y + frame_.height + 2 * kTextLine}, name, Label::kEnd, rgb});
}

void Axes::Fill(Picture::Point low, Picture::Point high, uint32 rgb) {
  // On whole pixels, so that neighbours neither overlap nor leave a gap.
  const double left = std::round(ToPixels(low).x), right = std::round(ToPixels(high).x);
  const double top = std::round(ToPixels(high).y), bottom = std::round(ToPixels(low).y);
  if (!picture_->boxes.empty()) {
    Picture::Box& last = picture_->boxes.back();
    if (last.rgb == rgb && last.y == top && last.x + last.width == left) {
      last.width = right - last.x;
      return;
    }
  }
  picture_->boxes.push_back({left, top, right - left, bottom - top, rgb});
}

}  // namespace doppio::detail
