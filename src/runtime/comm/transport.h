/// The interface between the library and its MPI plug-in.
#pragma once

#include <cstddef>

#include "doppio/base/types.h"

namespace doppio::detail {

/// What joins the processes of a job. It lives in a plug-in, so that a lone process neither loads
/// MPI nor needs it. Every process makes the same calls; one that fails ends the job.
class Transport {
 public:
  virtual ~Transport() = default;

  virtual void Sum(float* values, int32 count) = 0;
  virtual void Sum(double* values, int32 count) = 0;
  virtual void Broadcast(char* bytes, int32 count, int32 from) = 0;
  /// Waits for the others. A process that exits without this has failed, and aborts the job.
  virtual void Finish() = 0;

  int32 rank = 0;
  int32 size = 1;
  int32 local_rank = 0;  ///< among those of this machine
  int32 local_size = 1;
};

}  // namespace doppio::detail

/// The plug-in's entry. The object lasts as long as the process.
extern "C" DOPPIO_INTERNAL doppio::detail::Transport* DoppioStartMpi();
