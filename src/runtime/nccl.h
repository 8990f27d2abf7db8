#pragma once

#include <memory>
#include <string>

#include "doppio/base/types.h"

namespace doppio::detail::gpu {

/// Sums over the GPUs of several processes, through NCCL.
class Ring {
 public:
  /// Throws if NCCL cannot be used.
  static void Load();
  /// What one process makes and all need.
  static std::string NewId();
  /// Waits for the others. Each must have a GPU of its own.
  static std::unique_ptr<Ring> Join(const std::string& id, int32 rank, int32 size);

  virtual ~Ring() = default;
  /// In place on the GPU, and queued.
  virtual void Sum(float* values, int32 count) = 0;
};

}  // namespace doppio::detail::gpu
