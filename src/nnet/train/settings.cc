#include "nnet/train/settings.h"

#include <algorithm>
#include <map>

#include "base/check.h"
#include "base/checksum.h"
#include "base/text.h"
#include "io/stream/files.h"
#include "io/text/text-file.h"
#include "nnet/data/data-set.h"
#include "nnet/model/formats.h"
#include "nnet/train/option-table.h"

namespace doppio::detail {
namespace {

namespace fs = std::filesystem;

uint32 ChecksumOfFile(const fs::path& path) {
  constexpr size_t kMaxBytes = size_t{1} << 35;
  return Checksum().Add(ReadWholeFile(path, kMaxBytes)).value;
}

/// Covers a config's words, and the contents of the files that they name.
uint32 ChecksumOfConfig(const fs::path& path) {
  // These bytes are never shown. They are in the checksums that checkpoints have stored.
  constexpr std::string_view kFileMark = "a file with the checksum {:08x}";
  Checksum checksum;
  const auto add_file = [&](const fs::path& file) {
    checksum.Add(fmt::format(kFileMark, ChecksumOfFile(file)));
  };
  const ConfigText config(Input(path).Stream(), path);
  const bool is_nnet3 = config.Format() == NnetFormat::kNnet3;
  for (const Line& line : config.lines) {
    for (const std::string_view word :
         Split(std::string_view(line.text).substr(0, line.text.find('#')))) {
      const size_t equals = word.find('=');
      const std::string name = LowerCase(word.substr(0, equals));
      if (name == "matrix" || name == "scales") {
        add_file(ConfigLine(line.text, path.parent_path(), config.Format()).TakeFile(name));
      } else {
        checksum.Add(is_nnet3 ? std::string(word) + " " : LowerCase(word));
      }
    }
  }
  return checksum.value;
}

template <class T>
Settings SettingOf(const TrainingOptions& options, T TrainingOptions::*member) {
  const T& value = options.*member;
  if constexpr (std::is_same_v<T, fs::path>) {
    if (value.empty()) return nullptr;
    return member == &TrainingOptions::nnet_config ? ChecksumOfConfig(value)
                                                   : ChecksumOfFile(value);
  } else if constexpr (Choice<T>) {
    return value ? Settings(WordsFor(value).at(static_cast<size_t>(*value))) : Settings();
  } else if constexpr (std::is_same_v<T, std::optional<int32>>) {
    return value ? Settings(*value) : Settings();
  } else if constexpr (std::is_same_v<T, std::optional<float>>) {
    return value ? Settings(WithDigitsOfFloat(*value)) : Settings();
  } else if constexpr (std::is_same_v<T, float>) {
    return WithDigitsOfFloat(value);
  } else {
    return value;
  }
}

void AddSet(const std::string& prefix, const std::optional<DataSummary>& set, Settings* settings) {
  const auto add = [&](const char* key, auto member) {
    (*settings)[prefix + key] = set ? Settings(*set.*member) : Settings();
  };
  add("utterances", &DataSummary::utterances);
  add("frames", &DataSummary::frames);
  add("features_checksum", &DataSummary::features_checksum);
  add("targets_checksum", &DataSummary::targets_checksum);
}

/// The words for the keys that are no option's.
const std::map<std::string, std::string>& NamesOfKeys() {
  static const std::map<std::string, std::string> kNames = {
      {"ranks", "the number of ranks"},
      {"classes", "the number of classes"},
      {"classes_checksum", "the checksum of the classes"},
      {"train_utterances", "the number of training utterances"},
      {"train_frames", "the number of training frames"},
      {"train_features_checksum", "the checksum of the training input"},
      {"train_targets_checksum", "the checksum of the training targets"},
      {"valid_utterances", "the number of validation utterances"},
      {"valid_frames", "the number of validation frames"},
      {"valid_features_checksum", "the checksum of the validation input"},
      {"valid_targets_checksum", "the checksum of the validation targets"}};
  return kNames;
}

}  // namespace

double WithDigitsOfFloat(float value) { return ToNumber<double>(fmt::format("{}", value)); }

Settings OptionSettings(const TrainingOptions& options, int32 ranks) {
  Settings settings = {{"ranks", ranks}};
  for (const TrainingOption& option : TrainingOptionTable()) {
    if (option.role == TrainingOption::kFree) continue;
    settings[option.name] =
        option.role == TrainingOption::kShape && options.GivesNet()
            ? Settings()
            : std::visit([&](auto member) { return SettingOf(options, member); }, option.member);
  }
  return settings;
}

Settings DataSettings(const DataSummary& train, const std::optional<DataSummary>& valid,
                      const std::vector<std::string>& labels) {
  Checksum checksum;
  for (const std::string& label : labels) checksum.Add(label + "\n");
  Settings settings = {{"classes", labels.size()}, {"classes_checksum", checksum.value}};
  AddSet("train_", train, &settings);
  AddSet("valid_", valid, &settings);
  return settings;
}

std::pair<std::string, std::string> DescribeSetting(const std::string& key, const Settings& value) {
  const auto table = TrainingOptionTable();
  const auto option = std::ranges::find_if(table, [&](const auto& row) { return row.name == key; });
  const bool is_option = option != table.end();
  const std::string name = is_option                     ? option->Flag()
                           : NamesOfKeys().contains(key) ? NamesOfKeys().at(key)
                                                         : "the setting " + Quote(key);
  if (value.is_null()) return {name, "not given"};
  if (value.is_string()) return {name, value};
  if (value.is_number_float()) return {name, fmt::format("{}", value.get<double>())};
  const bool is_file =
      is_option && std::holds_alternative<fs::path TrainingOptions::*>(option->member);
  if (!value.is_number() || !(is_file || key.ends_with("_checksum"))) return {name, value.dump()};
  return {name,
          fmt::format("{}{:08x}", is_file ? "a file with the checksum " : "", value.get<uint64>())};
}

std::string Differences(const Settings& stored, const Settings& present) {
  Settings all = present;
  for (const auto& [key, value] : stored.items()) all.emplace(key, nullptr);
  std::string text;
  for (const auto& [key, now] : all.items()) {
    const Settings before = stored.value(key, Settings());
    if (before == now) continue;
    const auto [name, was] = DescribeSetting(key, before);
    text += fmt::format("{}{} was {} and is now {}", text.empty() ? "" : "; ", name, was,
                        DescribeSetting(key, now).second);
  }
  return text;
}

}  // namespace doppio::detail
