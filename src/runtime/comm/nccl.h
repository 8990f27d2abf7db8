/// The faster way to average ranks' nets, from GPU to GPU.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "doppio/base/types.h"

namespace doppio::detail::gpu {

/// Sums over the GPUs of several processes, through NCCL.
class Ring {
 public:
  /// The seconds after which a rank that has not answered at the start is taken to have failed.
  static constexpr double kPatience = 60;

  /// Throws if NCCL cannot be used.
  static void Load();
  /// Makes the id of a ring. One process calls this, and hands the result to the others.
  static std::string NewId();
  /// Waits for the others, within that patience. Each must have a GPU of its own.
  static std::unique_ptr<Ring> Join(const std::string& id, int32 rank, int32 size);

  virtual ~Ring() = default;
  /// Sums all ranks' `from` into each one's `to`, which may be the same memory of the GPU. Waits
  /// for that, and throws after `seconds` if those are given.
  virtual void Sum(const float* from, float* to, int32 count, std::optional<double> seconds) = 0;
};

}  // namespace doppio::detail::gpu
