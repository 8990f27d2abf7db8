/// Kaldi's filterbank and MFCC features, with a row for each frame.
#pragma once

#include "doppio/feat/extractor.h"
#include "doppio/feat/kaldi-options.h"

namespace doppio {

class Fbank : public FeatureExtractor {
 public:
  explicit Fbank(const FbankOptions& options = {});
};

class Mfcc : public FeatureExtractor {
 public:
  explicit Mfcc(const MfccOptions& options = {});
};

}  // namespace doppio
