#pragma once

namespace doppio::detail {

/// Where the data of Matrix and Vector live.
struct Host {};

/// Where the data of the Cu classes live: on the GPU once one is selected, until then on the host.
struct Device {};

constexpr bool OnGpu(Host /*space*/) { return false; }
bool OnGpu(Device space);

/// Decides what Device means from now on. A GPU must have been started before it is turned on.
void SetDeviceOnGpu(bool on_gpu);

}  // namespace doppio::detail
