/// NVIDIA's libraries are loaded at run time: linking them would slow the start of every process,
/// and stop it from starting where they are missing.
#pragma once

#include <cuda_runtime_api.h>

#include <optional>
#include <string>

#include "base/loaded-function.h"
#include "runtime/cuda/stream.h"
#include "runtime/recording.h"

namespace doppio::detail::gpu {

class Library {
 public:
  /// Loads libNAME.so.VERSION, or throws.
  Library(const char* name, int version);

  template <class Function>
  Function* Find(const char* symbol) const {
    return reinterpret_cast<Function*>(FindSymbol(symbol));
  }

  /// Throws unless `status` is 0, which is success in each of these libraries.
  void Check(int status, const char* action) const;

 private:
  void* FindSymbol(const char* symbol) const;

  std::string file_;
  void* library_ = nullptr;
};

/// One thread's handle to a library.
template <class Handle, class Status>
class ThreadHandle {
 public:
  template <class Create>
  ThreadHandle(const Library& library, Create create, Status (*destroy)(Handle),
               Status (*set_stream)(Handle, cudaStream_t))
      : library_(library), destroy_(destroy), set_stream_(set_stream) {
    CurrentDevice();
    library.Check(create(&handle_), "starting a library");
  }
  ThreadHandle(const ThreadHandle&) = delete;
  ThreadHandle& operator=(const ThreadHandle&) = delete;
  ~ThreadHandle() {
    const auto lock = BetweenCaptures();
    destroy_(handle_);
  }

  /// The handle, bound to the thread's stream.
  Handle Get() {
    if (cudaStream_t stream = Stream(); stream != stream_) {
      library_.Check(set_stream_(handle_, stream), "starting a library");
      // A recording's stream is short-lived, and another may get its address.
      stream_ = Recording::Current() == nullptr ? std::optional(stream) : std::nullopt;
    }
    return handle_;
  }

 private:
  const Library& library_;
  Status (*destroy_)(Handle);
  Status (*set_stream_)(Handle, cudaStream_t);
  Handle handle_ = nullptr;
  std::optional<cudaStream_t> stream_;
};

const Library& Driver();
const Library& Cublas();
const Library& Cusolver();

}  // namespace doppio::detail::gpu

/// The library's function of that name, with the type that its header gives it.
#define DOPPIO_FROM(library, name) DOPPIO_LOADED_FUNCTION(name, (library).Find<void>(#name))
