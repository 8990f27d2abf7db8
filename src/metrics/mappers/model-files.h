/// ViSQOL's two model files, which belong to upstream and are not part of doppio.
#pragma once

#include <filesystem>
#include <string_view>

#include "doppio/base/export.h"

namespace doppio::detail {

struct ModelFile {
  std::string_view name;
  std::string_view sha256;
};

inline constexpr ModelFile kSvrModel{
    "libsvm_nu_svr_model.txt", "1e8246ed33bf36dc5c859351f7110f2cd31f98661989715c0fcf974ec48d3e2e"};
inline constexpr ModelFile kLatticeModel{
    "lattice_tcditugenmeetpackhref_ls2_nl60_lr12_bs2048_learn.005_ep2400_train1_7_raw.tflite",
    "4bd031d6c95594ae2cd1d471aa6611bff26b3bbf816528431ff1741bcd798dc6"};

/// Their folder in upstream's repository, at the commit whose scores we give.
inline constexpr std::string_view kModelSource =
    "https://raw.githubusercontent.com/google/visqol/"
    "38d0b0163e441047d4429bf07ad09e5b9031d02c/model";

/// $DOPPIO_MODEL_DIR, or else doppio/model in the user's data folder. Throws if neither is known.
DOPPIO_INTERNAL std::filesystem::path FolderForModels();

/// `given`, or the model within it if it is a folder. If it is empty, the first of that name in
/// $DOPPIO_MODEL_DIR, ./model and the user's data folder.
std::filesystem::path FindModel(const ModelFile& model, const std::filesystem::path& given);

/// Downloads a model from the folder at `source`, unless `folder` has it already. Returns whether
/// it did. A file whose SHA-256 is wrong is never written.
DOPPIO_INTERNAL bool FetchModel(const ModelFile& model, std::string_view source,
                                const std::filesystem::path& folder);

}  // namespace doppio::detail
