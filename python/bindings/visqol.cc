#include "doppio/metrics/visqol.h"

#include <nanobind/stl/variant.h>

#include "arrays.h"
#include "call.h"
#include "doppio/metrics/visqol-files.h"
#include "keywords.h"
#include "metrics/batch/visqol-inputs.h"

namespace doppio::python {
namespace {

Visqol MakeVisqol(nb::dict given) {
  VisqolOptions options;
  Keywords keywords(std::move(given));
  DOPPIO_TAKE(use_speech_mode);
  DOPPIO_TAKE(use_lattice_model);
  DOPPIO_TAKE(use_unscaled_speech_mos_mapping);
  DOPPIO_TAKE(similarity_to_quality_model);
  DOPPIO_TAKE(search_window_radius);
  DOPPIO_TAKE(disable_global_alignment);
  DOPPIO_TAKE(disable_realignment);
  DOPPIO_TAKE(as_upstream);
  DOPPIO_TAKE(allow_silent_reference);
  keywords.Finish();
  return Run(kOnHost, [&] { return Visqol(options); });
}

/// The fields of Python's VisqolResult, in their order. The patches are one array.
nb::tuple FieldsOf(VisqolResult result) {
  std::vector<double> patches;
  for (const VisqolPatch& patch : result.patch_sims) {
    patches.insert(patches.end(),
                   {patch.similarity, patch.ref_patch_start_time, patch.ref_patch_end_time,
                    patch.deg_patch_start_time, patch.deg_patch_end_time});
    patches.insert(patches.end(), patch.freq_band_means.begin(), patch.freq_band_means.end());
  }
  const double unless_failed = result.error.empty() ? 0 : std::nan("");
  return nb::make_tuple(result.moslqo + unless_failed, result.vnsim + unless_failed,
                        ToNumpy(std::move(result.fvnsim)), ToNumpy(std::move(result.fvnsim10)),
                        ToNumpy(std::move(result.fstdnsim)), ToNumpy(std::move(result.fvdegenergy)),
                        ToNumpy(std::move(result.center_freq_bands)), result.alignment_lag_s,
                        ToText(result.error), result.warnings, ToNumpy(std::move(patches)));
}

std::vector<nb::tuple> FieldsOf(std::vector<VisqolResult> results) {
  std::vector<nb::tuple> all;
  all.reserve(results.size());
  for (VisqolResult& result : results) all.push_back(FieldsOf(std::move(result)));
  return all;
}

using ArrayOrPath = std::variant<Array, std::filesystem::path>;

detail::VisqolInput InputOf(const ArrayOrPath& given) {
  if (const auto* path = std::get_if<std::filesystem::path>(&given)) return *path;
  const Array& array = std::get<Array>(given);
  const auto* data = DataOf<double>(array);
  const int32 size = ShapeOf(array).cols;
  return IsOnGpu(array) ? VisqolSignal(CuSubVector<double>(data, size))
                        : VisqolSignal(SubVector<double>(data, size));
}

std::vector<nb::tuple> ScoreMixed(const Visqol& visqol,
                                  const std::vector<std::pair<ArrayOrPath, ArrayOrPath>>& given,
                                  int32 sample_rate, bool resample, uintptr_t stream) {
  std::vector<std::array<detail::VisqolInput, 2>> pairs;
  pairs.reserve(given.size());
  for (const auto& [first, second] : given) pairs.push_back({InputOf(first), InputOf(second)});
  return FieldsOf(
      Run(stream, [&] { return detail::ScoreInputs(visqol, pairs, sample_rate, resample); }));
}

/// Unless it is to `go_on`, the results end with the first that failed.
std::vector<nb::tuple> ScorePaths(const Visqol& visqol,
                                  const std::vector<std::filesystem::path>& references,
                                  const std::vector<std::filesystem::path>& degraded, bool resample,
                                  bool go_on) {
  struct Failed {};
  std::vector<FilePair> pairs;
  pairs.reserve(references.size());
  for (size_t i = 0; i < references.size(); ++i) pairs.push_back({references[i], degraded.at(i)});
  std::vector<VisqolResult> results;
  try {
    const Call call(kDefaultStream);
    ScoreFiles(visqol, pairs, {resample, {}}, [&](size_t /*index*/, const VisqolResult& result) {
      results.push_back(result);
      if (!go_on && !result.error.empty()) throw Failed();
    });
  } catch (const Failed&) {  // NOLINT(bugprone-empty-catch)
    // The last result has the cause.
  }
  return FieldsOf(std::move(results));
}

}  // namespace

void BindVisqol(nb::module_& module) {
  nb::class_<Visqol>(module, "Visqol")
      .def_static("create", MakeVisqol)
      .def("score_mixed", ScoreMixed)
      .def("score_paths", ScorePaths);
}

}  // namespace doppio::python
