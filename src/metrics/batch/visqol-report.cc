#include "metrics/batch/visqol-report.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace doppio::detail {
namespace {

std::string Table(std::string_view header, const std::string& rows) {
  return fmt::format("{0}\n{1}\n{0}\n{2}{0}\n\n\n", std::string(header.size(), '-'), header, rows);
}

std::string Tables(const VisqolResult& result) {
  std::string bands, patches;
  for (size_t b = 0; b < result.fvnsim.size(); ++b) {
    bands += fmt::format("| {:8.6f} | {:10.6f} | {:9.1f}Hz |\n", result.fvnsim[b],
                         result.fvnsim10[b], result.center_freq_bands[b]);
  }
  for (size_t p = 0; p < result.patch_sims.size(); ++p) {
    const VisqolPatch& patch = result.patch_sims[p];
    patches += fmt::format("| {:9} | {:10.6f} | {:11.3f}  - {:7.3f} | {:11.3f}  - {:7.3f} |\n", p,
                           patch.similarity, patch.ref_patch_start_time, patch.ref_patch_end_time,
                           patch.deg_patch_start_time, patch.deg_patch_end_time);
  }
  return Table("|  FVNSIM  |  FVNSIM10  |  Freq Band  |", bands) +
         Table("| Patch Idx | Similarity | Ref Patch: Start - End | Deg Patch: Start - End |",
               patches);
}

std::string Json(double x) {
  const std::string brief = fmt::format("{:.15g}", x);
  return ParseNumber<double>(brief) == x ? brief : fmt::format("{:.17g}", x);
}

std::string Json(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Json(const VisqolPatch& patch);

template <class T>
std::string Json(const std::vector<T>& items) {
  std::string list;
  for (const T& item : items) list.append(list.empty() ? "" : ",").append(Json(item));
  return fmt::format("[{}]", list);
}

/// Leaves out a zero, as proto3 does.
class Message {
 public:
  template <class T>
  Message& Add(std::string_view key, const T& value) {
    const std::string json = Json(value);
    if (json != "0") fields_ += fmt::format("{}\"{}\":{}", fields_.empty() ? "" : ",", key, json);
    return *this;
  }

  std::string Text() const { return fmt::format("{{{}}}", fields_); }

 private:
  std::string fields_;
};

std::string Json(const VisqolPatch& patch) {
  return Message()
      .Add("similarity", patch.similarity)
      .Add("freqBandMeans", patch.freq_band_means)
      .Add("refPatchStartTime", patch.ref_patch_start_time)
      .Add("refPatchEndTime", patch.ref_patch_end_time)
      .Add("degPatchStartTime", patch.deg_patch_start_time)
      .Add("degPatchEndTime", patch.deg_patch_end_time)
      .Text();
}

}  // namespace

std::string VisqolText(const VisqolOptions& options, const FilePair& pair,
                       const VisqolResult& result, bool verbose) {
  const char* mode = !options.use_speech_mode    ? "Audio mode, support vector regression model"
                     : options.use_lattice_model ? "Speech mode, lattice model"
                                                 : "Speech mode, exponential model";
  const std::string head = fmt::format("ViSQOL conformance version: 333\n{}\n", mode);
  const std::string score = fmt::format("MOS-LQO:\t\t{:g}\n", result.moslqo);
  if (!verbose) return head + score;
  return fmt::format("{}\nReference Filepath:\t{}\nDegraded Filepath:\t{}\n{}\n{}", head,
                     pair.reference, pair.degraded, score, Tables(result));
}

std::string VisqolJson(const FilePair& pair, const VisqolResult& result) {
  return Message()
      .Add("moslqo", result.moslqo)
      .Add("vnsim", result.vnsim)
      .Add("fvnsim", result.fvnsim)
      .Add("centerFreqBands", result.center_freq_bands)
      .Add("patchSims", result.patch_sims)
      .Add("referenceFilepath", pair.reference)
      .Add("degradedFilepath", pair.degraded)
      .Add("fstdnsim", result.fstdnsim)
      .Add("fvdegenergy", result.fvdegenergy)
      .Add("alignmentLagS", result.alignment_lag_s)
      .Add("fvnsim10", result.fvnsim10)
      .Text();
}

}  // namespace doppio::detail
