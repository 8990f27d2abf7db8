/// Kaldi's filterbank and MFCC features, with a row for each frame.
#pragma once

#include "doppio/feat/extractor.h"
#include "doppio/feat/kaldi-options.h"

namespace doppio {

class DOPPIO_API Fbank : public FeatureExtractor {
 public:
  explicit Fbank(const FbankOptions& options = {});
};

class DOPPIO_API Mfcc : public FeatureExtractor {
 public:
  explicit Mfcc(const MfccOptions& options = {});
};

}  // namespace doppio
