#include "nnet/train/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace doppio::detail {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>doppio training report</title>
<style>
body { font: 15px system-ui, sans-serif; color: #222; background: #fff; max-width: 64em;
  margin: 2em auto; padding: 0 1em }
figure { display: inline-block; margin: 0 1em 1em 0; max-width: 100% }
figcaption { font-weight: 600 }
svg { max-width: 100%; font-size: 12px }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { padding: .2em .6em; border-bottom: 1px solid #ddd; text-align: left }
.counts td, .counts th { text-align: right; font-variant-numeric: tabular-nums }
</style></head><body>
<h1>Training report</h1>
)";

std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return escaped;
}

struct Curve {
  const char* name;
  const char* colour;
  std::vector<std::pair<double, double>> points;  ///< iteration, value
};

template <class Value>
Curve CurveOf(const std::vector<Iteration>& history, bool valid, Value value) {
  Curve curve{valid ? "validation" : "training", valid ? "#c55a00" : "#1f63b0", {}};
  for (double x = 1; const Iteration& iteration : history) {
    if (const std::optional<double> y = value(iteration); y && iteration.frames > 0) {
      curve.points.emplace_back(x, *y);
    }
    ++x;
  }
  return curve;
}

/// 1, 2 or 5 times a power of ten, such that about five steps cover the span.
double TickStep(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 5)));
  const double units = span / 5 / unit;
  return unit * (units > 5 ? 10 : units > 2 ? 5 : units > 1 ? 2 : 1);
}

std::string Chart(std::string_view title, int32 iterations, bool from_zero,
                  const std::vector<Curve>& curves) {
  constexpr double kLeft = 70, kRight = 460, kTop = 24, kBottom = 220;
  double low = from_zero ? 0 : std::numeric_limits<double>::max();
  double high = std::numeric_limits<double>::lowest();
  for (const Curve& curve : curves) {
    for (const auto& [x, y] : curve.points) low = std::min(low, y), high = std::max(high, y);
  }
  if (high < low) return "";
  const double step = TickStep(std::max({high - low, 1e-3 * std::abs(high), 1e-12}));
  const double first = std::floor(low / step);
  const auto ticks = static_cast<int>(std::max(std::ceil(high / step) - first, 1.0));
  const auto at_x = [&](double x) { return kLeft + (kRight - kLeft) * x / iterations; };
  const auto at_y = [&](double y) {
    return kBottom - (kBottom - kTop) * (y / step - first) / ticks;
  };

  std::string svg;
  for (int i = 0; i <= ticks; ++i) {
    const double y = (first + i) * step;
    svg += fmt::format(R"(<path d="M{} {:.1f}H{}" stroke="#ddd"/>)"
                       R"(<text x="{}" y="{:.1f}" text-anchor="end">{:.7g}</text>)",
                       kLeft, at_y(y), kRight, kLeft - 6, at_y(y) + 4, y);
  }
  for (int32 x = 0; x <= iterations; x += std::max(static_cast<int32>(TickStep(iterations)), 1)) {
    svg += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", at_x(x),
                       kBottom + 16, x);
  }
  for (double legend = kLeft; const Curve& curve : curves) {
    if (curve.points.empty()) continue;
    std::string points;
    for (const auto& [x, y] : curve.points)
      points += fmt::format("{:.1f},{:.1f} ", at_x(x), at_y(y));
    svg += fmt::format(R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="2"/>)"
                       R"(<circle cx="{2:.1f}" cy="{3:.1f}" r="3" fill="{1}"/>)"
                       R"(<text x="{4}" y="14" fill="{1}">{5}</text>)",
                       points, curve.colour, at_x(curve.points.back().first),
                       at_y(curve.points.back().second), legend, curve.name);
    legend += 70;
  }
  return fmt::format(
      R"(<figure><figcaption>{0}</figcaption><svg width="480" viewBox="0 0 480 260" role="img" )"
      R"(aria-label="{0}">{1}<text x="265" y="254" text-anchor="middle">iteration</text></svg>)"
      "</figure>\n",
      title, svg);
}

std::string Charts(const std::vector<Iteration>& history, int32 iterations) {
  const auto train = [&](auto value) { return CurveOf(history, /*valid=*/false, value); };
  const auto valid = [&](auto value) { return CurveOf(history, /*valid=*/true, value); };
  return Chart("Objective: mean log probability", iterations, /*from_zero=*/false,
               {train([](const Iteration& i) { return i.objective.Mean(); }),
                valid([](const Iteration& i) { return i.valid_objective; })}) +
         Chart("Frame accuracy", iterations, /*from_zero=*/false,
               {valid([](const Iteration& i) { return i.valid_frame_accuracy; })}) +
         Chart("Learning rate", iterations, /*from_zero=*/true,
               {train([](const Iteration& i) { return i.learning_rate; })}) +
         Chart("Speed: frames a second", iterations, /*from_zero=*/true,
               {train([](const Iteration& i) { return i.FramesPerSecond(); })});
}

std::string ConfusionTable(const Confusion& confusion, const std::vector<std::string>& labels) {
  std::string html = R"(<table class="counts"><tr><th></th>)";
  for (const std::string& label : labels) html += fmt::format("<th>{}</th>", Escaped(label));
  for (size_t i = 0; i < labels.size(); ++i) {
    html += fmt::format("</tr>\n<tr><th>{}</th>", Escaped(labels[i]));
    const double total = std::reduce(confusion[i].begin(), confusion[i].end());
    for (const double weight : confusion[i]) {
      html += fmt::format(R"html(<td style="background: rgba(31,99,176,{:.2f})">{:.0f}</td>)html",
                          total > 0 ? 0.5 * std::sqrt(weight / total) : 0, weight);
    }
  }
  return html + "</tr></table>\n";
}

}  // namespace

std::string RunReport::Html() const {
  Iteration total;
  for (const Iteration& each : history) total.frames += each.frames, total.seconds += each.seconds;
  std::string html(kHead);
  html +=
      fmt::format("<p>{} of {} iterations: {} frames in {:.1f} s, or {:.0f} a second.</p>\n",
                  history.size(), iterations, total.frames, total.seconds, total.FramesPerSecond());
  if (accuracy) {
    html += fmt::format(
        "<p>On {} the model has the objective {:.4f}, and {:.2f}% of frames right.</p>\n",
        scored_on, accuracy->objective, 100 * accuracy->frame_accuracy);
  }
  html += Charts(history, iterations);
  if (accuracy && !accuracy->confusion.empty()) {
    html += fmt::format(
        "<h2>Confusion matrix</h2>\n<p>Frames of {}. Each row is a true class, and each column the "
        "class that the net chose.</p>\n{}",
        scored_on, ConfusionTable(accuracy->confusion, labels));
  }
  html += "<h2>Settings</h2>\n<table>\n";
  for (const auto& [name, value] : settings) {
    html += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", Escaped(name), Escaped(value));
  }
  return html + "</table>\n</body></html>\n";
}

}  // namespace doppio::detail
