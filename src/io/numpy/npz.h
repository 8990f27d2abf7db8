/// NumPy's format for several arrays in one file.
#pragma once

#include <exception>

#include "io/numpy/npy.h"
#include "io/stream/output.h"

namespace doppio::detail {

/// Writes NumPy's archive of arrays: a ZIP file whose members are stored, with ZIP64 where needed.
class NpzWriter {
 public:
  explicit NpzWriter(Output* out);
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;
  ~NpzWriter();

  /// A vector, with its elements converted to Stored.
  template <class Stored, class T>
  void Add(const std::string& name, const T* values, int64 count) {
    constexpr int64 kBlock = 1 << 16;
    Begin(name, NpyPreamble(NpyType<Stored>(), {count}), count * sizeof(Stored));
    std::vector<Stored> block;
    for (int64 done = 0; done < count; done += kBlock) {
      block.assign(values + done, values + Smaller(count, done + kBlock));
      Append(block.data(), block.size() * sizeof(Stored));
    }
  }
  /// A single string of bytes.
  void Add(const std::string& name, std::string_view text);

  /// Ends the archive. The Output is still to be closed.
  void Finish();

 private:
  void Begin(const std::string& name, const std::string& preamble, uint64 bytes);
  void Append(const void* data, size_t bytes);
  void Check(int status) const;
  /// Whether `step` threw nothing. An exception waits here, since it may not cross minizip.
  template <class Step>
  static bool Attempt(void* self, Step step);

  Output* out_;
  void* zip_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace doppio::detail
