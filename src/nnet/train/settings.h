#pragma once

#include "doppio/nnet/training-options.h"
#include "nnet/data/data-set.h"
#include "nnet/train/history.h"

namespace doppio::detail {

inline constexpr const char* kCmvnSetting = "--cmvn";

/// Throws if one is out of its range.
void CheckOptions(const TrainingOptions& options);

/// Those that a resumed run must share, under the names of the command's flags. Files and data
/// count by their contents, so they may move.
Settings DescribeOptions(const TrainingOptions& options, int32 ranks);
Settings DescribeData(const DataSet& train, const DataSet* valid,
                      const std::vector<std::string>& labels);

}  // namespace doppio::detail
