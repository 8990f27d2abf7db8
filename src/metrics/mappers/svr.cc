#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "base/check.h"
#include "base/text.h"
#include "io/text/text-file.h"
#include "metrics/mappers/mappers.h"

namespace doppio::detail {
namespace {

constexpr int32 kSvrBands = 32;

struct SupportVector {
  double weight;
  std::array<double, kSvrBands> point;
};

struct Svr {
  double gamma;
  double rho;
  std::vector<SupportVector> vectors;

  double operator()(const VisqolResult& result) const {
    double sum = 0;
    for (const auto& [weight, point] : vectors) {
      double distance = 0;
      for (int32 b = 0; b < kSvrBands; ++b) {
        distance += (result.fvnsim[b] - point[b]) * (result.fvnsim[b] - point[b]);
      }
      sum += weight * std::exp(-gamma * distance);
    }
    return std::clamp(sum - rho, 1.0, 5.0);
  }
};

double Finite(std::string_view text) {
  const std::optional<double> number = ParseNumber<double>(text);
  if (!number || !std::isfinite(*number)) Fail("{} is not a finite number", Quote(text));
  return *number;
}

SupportVector ParseVector(std::string_view text) {
  const std::vector<std::string_view> items = Split(text);
  SupportVector vector{Finite(items[0]), {}};
  for (size_t i = 1; i < items.size(); ++i) {
    const size_t colon = items[i].find(':');
    const int32 band = ParseNumber<int32>(items[i].substr(0, colon)).value_or(0);
    if (colon == std::string_view::npos || band < 1 || band > kSvrBands) {
      Fail("{} is not band:value with a band from 1 to {}", Quote(items[i]), kSvrBands);
    }
    vector.point[band - 1] = Finite(items[i].substr(colon + 1));
  }
  return vector;
}

}  // namespace

Mapper ReadSvr(const std::filesystem::path& path) {
  if (path.extension() == ".tflite") {
    Fail("{}: is a lattice, for speech mode; audio mode needs a LIBSVM model", path.string());
  }
  const std::vector<Line> lines = ReadEntries(path);
  auto line = lines.begin();
  std::map<std::string_view, std::string_view> header;
  for (; line != lines.end() && line->text != "SV"; ++line) {
    const std::vector<std::string_view> words = Split(line->text);
    header[words.front()] = words.back();
  }
  double count = 0;
  Svr svr = WithLocation(path.string(), [&] {
    if (line == lines.end()) Fail("is not a LIBSVM model: it has no line \"SV\"");
    const auto value = [&](std::string_view key) {
      if (!header.contains(key)) Fail("the header has no {}{}", key, LineAdvice(lines[0].text));
      return header[key];
    };
    if (!value("svm_type").ends_with("_svr") || value("kernel_type") != "rbf") {
      Fail("is {} with the kernel {}, but must be a regression with the kernel rbf",
           Quote(value("svm_type")), Quote(value("kernel_type")));
    }
    count = Finite(value("total_sv"));
    return Svr{Finite(value("gamma")), Finite(value("rho")), {}};
  });
  while (++line != lines.end()) {
    WithLocation(LocationOf(path, line->number),
                 [&] { svr.vectors.push_back(ParseVector(line->text)); });
  }
  if (svr.vectors.size() != count) {
    Fail("{}: has {} support vectors, but its header says {}", path.string(), svr.vectors.size(),
         count);
  }
  return svr;
}

}  // namespace doppio::detail
