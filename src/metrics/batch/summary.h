/// The mean of a batch's scores, with its confidence interval.
#pragma once

#include <vector>

#include "doppio/base/export.h"

namespace doppio::detail {

struct MeanAndMargin {
  double mean;
  double margin;  ///< half the width of Student's 95% interval
};

/// There must be two values or more.
DOPPIO_INTERNAL MeanAndMargin Summarise(const std::vector<double>& values);

}  // namespace doppio::detail
