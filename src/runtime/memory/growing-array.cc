#include "runtime/memory/growing-array.h"

#include <sys/mman.h>

#include "base/check.h"

namespace doppio::detail {

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

void Mapping::Reserve(size_t bytes) {
  if (bytes <= bytes_) return;
  constexpr size_t kHugePage = size_t{2} << 20, kStep = size_t{64} << 10;
  const size_t wanted = RoundUp(bytes, bytes > kHugePage ? kHugePage : kStep);
  void* data = data_ == nullptr ? mmap(nullptr, wanted, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                : mremap(data_, bytes_, wanted, MREMAP_MAYMOVE);
  if (data == MAP_FAILED) Fail<OutOfMemoryError>("out of host memory: asked for {} bytes", bytes);
  if (wanted > kHugePage) madvise(data, wanted, MADV_HUGEPAGE);
  data_ = data;
  bytes_ = wanted;
}

}  // namespace doppio::detail
