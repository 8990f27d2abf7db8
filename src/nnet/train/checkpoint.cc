#include "nnet/train/checkpoint.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "nnet/components/checks.h"
#include "nnet/model/json-integer.h"

namespace doppio::detail {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kMagic = "doppio-checkpoint";
constexpr int32 kFormatVersion = 2;

constexpr std::array<std::pair<const char*, std::optional<double> Iteration::*>, 4> kValidScores = {
    {{"valid_objective", &Iteration::valid_objective},
     {"valid_frame_accuracy", &Iteration::valid_frame_accuracy},
     {"valid_wer", &Iteration::valid_wer},
     {"valid_cer", &Iteration::valid_cer}}};

Json ToJson(const Iteration& iteration, size_t index) {
  Json json = {{"iteration", index + 1},
               {"epoch", iteration.epoch},
               {"learning_rate", WithDigitsOfFloat(iteration.learning_rate)},
               {"objective", iteration.objective.Mean()},
               {"weight", iteration.objective.weight},
               {"frames", iteration.frames},
               {"seconds", iteration.seconds},
               {"frames_per_second", iteration.FramesPerSecond()}};
  for (const auto& [name, member] : kValidScores) {
    if (const std::optional<double>& score = iteration.*member) json[name] = *score;
  }
  return json;
}

Iteration FromJson(const nlohmann::json& json) {
  const double weight = json.at("weight");
  Iteration iteration{JsonInteger<int32>("an epoch", json.at("epoch")),
                      json.at("learning_rate"),
                      JsonInteger<int64>("a number of frames", json.at("frames")),
                      json.at("seconds"),
                      {json.at("objective").get<double>() * weight, weight}};
  for (const auto& [name, member] : kValidScores) {
    if (json.contains(name)) iteration.*member = json[name].get<double>();
  }
  return iteration;
}

Settings ReadSettings(const nlohmann::json& stored, int32 version) {
  CheckedInt("the number of settings", std::ssize(stored), 0, 1000);
  if (version == 1) return MigrateSettings(stored);
  if (!stored.is_object() || !std::all_of(stored.begin(), stored.end(),
                                          [](const auto& value) { return value.is_primitive(); })) {
    Fail("its settings are not an object of plain values");
  }
  return stored;
}

std::string_view TakeLine(std::string_view* bytes) {
  const std::string_view line = bytes->substr(0, bytes->find('\n'));
  bytes->remove_prefix(std::min(line.size() + 1, bytes->size()));
  return line;
}

}  // namespace

std::string Checkpoint::Encode() const {
  std::vector<std::string_view> parts = {nnet, parameter_sum};
  parts.insert(parts.end(), preconditioners.begin(), preconditioners.end());
  Json json = {{"options", options}, {"data", data}, {"history", Json::array()}};
  for (size_t i = 0; i < history.size(); ++i) json["history"].push_back(ToJson(history[i], i));
  for (const std::string_view part : parts) json["sizes"].push_back(part.size());
  const std::string line = json.dump() + "\n";
  parts.insert(parts.begin(), line);
  Checksum checksum;
  for (const std::string_view part : parts) checksum.Add(part);
  std::string bytes = fmt::format("{} {} {}\n", kMagic, kFormatVersion, checksum.value);
  for (const std::string_view part : parts) bytes += part;
  return bytes;
}

Checkpoint Checkpoint::Decode(std::string_view bytes) try {
  const std::vector<std::string_view> header = Split(TakeLine(&bytes).substr(0, 100));
  if (header.size() < 2 || header[0] != kMagic) Fail("this is not a checkpoint of doppio");
  const int32 version = ParseNumber<int32>(header[1]).value_or(0);
  if (version < 1 || version > kFormatVersion) {
    Fail("it has format version {}, but this doppio reads versions 1 to {}", header[1],
         kFormatVersion);
  }
  if (ParseNumber<uint32>(header.back()) != Checksum().Add(bytes).value) {
    Fail("it is damaged or cut short: the checksum is wrong");
  }
  // The ordered kind copies as it grows, which deep nesting would turn into a stack overflow.
  const auto json = nlohmann::json::parse(TakeLine(&bytes));
  std::vector<std::string> parts;
  for (const auto& each : json.at("sizes")) {
    const auto size = JsonInteger<size_t>("a part's size", each);
    if (size > bytes.size()) Fail("the data end too early");
    parts.emplace_back(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  if (parts.size() < 3) Fail("it has {} parts, too few", parts.size());
  Checkpoint checkpoint{ReadSettings(json.at("options"), version),
                        ReadSettings(json.at("data"), version),
                        {},
                        std::move(parts[0]),
                        std::move(parts[1]),
                        {parts.begin() + 2, parts.end()}};
  for (const auto& each : json.at("history")) checkpoint.history.push_back(FromJson(each));
  return checkpoint;
} catch (const Json::exception& error) {
  Fail("it is damaged: {}", error.what());
}

std::string MetricsLines(const std::vector<Iteration>& history) {
  std::string lines;
  for (size_t i = 0; i < history.size(); ++i) lines += ToJson(history[i], i).dump() + "\n";
  return lines;
}

}  // namespace doppio::detail
