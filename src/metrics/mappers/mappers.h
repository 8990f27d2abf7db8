/// From a pair's similarities to its score.
#pragma once

#include <functional>

#include "doppio/metrics/visqol.h"

namespace doppio::detail {

using Mapper = std::function<double(const VisqolResult&)>;

/// Loads the mapper that the options ask for. With any mapper, a vnsim below 0.15 scores 1.
Mapper LoadMapper(const VisqolOptions& options);

/// The file that LoadMapper reads; empty for the exponential mapper, which has none.
DOPPIO_INTERNAL std::filesystem::path MapperFile(const VisqolOptions& options);

/// From a LIBSVM text file with a radial kernel, over the fvnsim of audio mode.
Mapper ReadSvr(const std::filesystem::path& path);

/// From a TensorFlow Lite file of a calibrated lattice ensemble, over speech mode's features.
Mapper ReadLattice(const std::filesystem::path& path);

}  // namespace doppio::detail
