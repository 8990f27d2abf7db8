/// Working beside a program's own CUDA code, and its profiler.
#pragma once

#include <optional>
#include <string>

#include "doppio/base/export.h"
#include "doppio/runtime/handles.h"

namespace doppio {

/// The cudaStream_t on which the calling thread's Cu calls are queued, or recorded. Null without a
/// GPU.
DOPPIO_API CUstream_st* GetCudaStream();

/// While it lives, the thread's Cu calls go to the caller's cudaStream_t, in order with the other
/// work there. They stay in order with the thread's calls before and after, and the host does not
/// wait. Without a GPU it does nothing.
class DOPPIO_API CuStreamScope {
 public:
  explicit CuStreamScope(CUstream_st* stream);
  CuStreamScope(const CuStreamScope&) = delete;
  CuStreamScope& operator=(const CuStreamScope&) = delete;
  ~CuStreamScope();

 private:
  CUstream_st* stream_;
  bool switched_;
  std::optional<CUstream_st*> previous_;
};

/// An NVTX range of that name, for as long as it lives.
class DOPPIO_API CuRange {
 public:
  explicit CuRange(const std::string& name);
  CuRange(const CuRange&) = delete;
  CuRange& operator=(const CuRange&) = delete;
  ~CuRange();
};

}  // namespace doppio
