#include "metrics/mappers/mappers.h"

#include <algorithm>
#include <cmath>

#include "metrics/mappers/model-files.h"

namespace doppio::detail {
namespace {

Mapper ChooseMapper(const VisqolOptions& options) {
  if (!options.use_speech_mode) return ReadSvr(MapperFile(options));
  if (options.use_lattice_model) return ReadLattice(MapperFile(options));
  const double scale = options.use_unscaled_speech_mos_mapping ? 1 : 1.245063F;
  return [scale](const VisqolResult& result) {
    const double fit = -262.847869 + std::exp(0.0154302525 * (result.vnsim + 361.063949));
    return std::clamp(scale * fit, 1.0, 5.0);
  };
}

}  // namespace

std::filesystem::path MapperFile(const VisqolOptions& options) {
  if (options.use_speech_mode && !options.use_lattice_model) return {};
  return FindModel(options.use_speech_mode ? kLatticeModel : kSvrModel,
                   options.similarity_to_quality_model);
}

Mapper LoadMapper(const VisqolOptions& options) {
  return [mapper = ChooseMapper(options)](const VisqolResult& result) {
    return result.vnsim < 0.15 ? 1 : mapper(result);
  };
}

}  // namespace doppio::detail
