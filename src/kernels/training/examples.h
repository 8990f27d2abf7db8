/// How labelled frames lie on the device.
#pragma once

#include "doppio/kernels/view.h"

namespace doppio::detail {

struct Target {
  int32 id;  ///< of the class
  float weight;
};

/// One frame.
struct Example {
  int32 row;  ///< the first of its context
  int32 first_target;
  int32 targets;
};

/// Points at the next minibatch, which has an example for each output of each chunk. It lies on the
/// device, and each step moves it on, so one recording serves for all data.
struct MinibatchCursor {
  const float* features;  ///< rows with no padding
  const Target* targets;
  const Example* next;
};

}  // namespace doppio::detail
