/// What the results of a run depend on. A checkpoint stores these settings, so that a run which is
/// resumed with others can be refused.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "doppio/nnet/training-options.h"

namespace doppio::detail {

struct DataSummary;

/// An object whose values are numbers, booleans, words, or null for what is not given. The keys are
/// part of the checkpoint's format; the words that people see for them are not.
using Settings = nlohmann::ordered_json;

/// The double that prints as the float does: 0.1, and not 0.10000000149.
double WithDigitsOfFloat(float value);

/// The number of ranks, and the options that are not kFree. A file counts by the checksum of its
/// contents, so it may move.
Settings OptionSettings(const TrainingOptions& options, int32 ranks);

/// The sizes and checksums of the classes and the data.
Settings DataSettings(const DataSummary& train, const std::optional<DataSummary>& valid,
                      const std::vector<std::string>& labels);

/// A setting's name and value for people to read, such as "--epochs" and "10".
std::pair<std::string, std::string> DescribeSetting(const std::string& key, const Settings& value);

/// Such as "--epochs was 10 and is now 5"; empty if there are none. A key that one side lacks
/// counts as null there, so none goes unchecked.
std::string Differences(const Settings& stored, const Settings& present);

/// Converts the settings of a checkpoint of version 1, which are pairs of English phrases.
Settings MigrateSettings(const nlohmann::json& phrases);

}  // namespace doppio::detail
