/// The ownership of the streams and tables that a Kaldi program opens, and seldom closes.
#pragma once

#include <memory>

#include "doppio/base/export.h"

namespace doppio::compat {

class DOPPIO_API Resource;

/// Closes a resource. Nobody is left to hear of a failure, so that ends the process with the status
/// 255. While an exception passes, it discards the resource instead.
struct DOPPIO_API Closer {
  void operator()(Resource* resource) const noexcept;
};

using Handle = std::unique_ptr<Resource, Closer>;

}  // namespace doppio::compat
