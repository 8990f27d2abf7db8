#include "nnet/data/front-end.h"

#include <cmath>

#include "base/check.h"
#include "doppio/feat/kaldi-options.h"
#include "nnet/data/speech.h"

namespace doppio::detail {

void CheckFeatureOrigin(const Classifier& classifier, const DataLists& lists) {
  if (lists.audio && classifier.sample_rate == 0) {
    Fail("{}: the model is trained on a table of features, so it needs one in place of audio",
         lists.source.dir.string());
  }
  if (!lists.audio && classifier.sample_rate > 0) {
    Fail(
        "{}: the model is trained on audio and makes its own features, which a table may not "
        "match; give a data directory with wav.scp in place of the table",
        lists.source.feats);
  }
  if (lists.audio && classifier.normalized_by_speaker && !lists.audio->has_speakers) {
    Fail(
        "{}: has no utt2spk, but the model's features are normalised by speaker; add one, or train "
        "with --cmvn=global",
        lists.source.dir.string());
  }
}

void CheckFeatureDeviation(const Classifier& classifier, const DataSet& set,
                           const std::string& name) {
  // Raw MFCCs vary about 12 times as much as normalised ones. A few utterances may well vary
  // little.
  constexpr double kMostRatio = 5;
  constexpr size_t kEnoughUtterances = 10;
  const double trained = classifier.feature_deviation, found = set.feature_deviation;
  const bool is_narrow = found * kMostRatio < trained && set.utterances.size() >= kEnoughUtterances;
  if (trained == 0 || (found <= kMostRatio * trained && !is_narrow)) return;
  Fail(
      "{}: the features have a standard deviation of about {:.3g}, but those of the training had "
      "{:.3g}; compute and normalise them in the same way",
      name, found, trained);
}

void CheckIsAudioAlone(const DataSource& source) {
  if (!source.dir.empty() && source.feats.empty() && source.targets.empty()) return;
  Fail(
      "a recogniser needs a data directory, whose wav.scp and text it uses, and takes no table of "
      "features or targets");
}

int32 AudioFeatureDim(const Classifier& classifier) {
  if (!classifier.IsRecognizer()) return MfccOptions().num_ceps;
  if (classifier.sample_rate != RecognizerRate(classifier.sample_rate) ||
      !classifier.normalized_globally) {
    Fail("a recogniser must have the rate 8000 or 16000, and be normalised globally");
  }
  return RecognizerBands(classifier.sample_rate);
}

void CheckCmvnStats(const Classifier& classifier) {
  const Matrix<double>& stats = classifier.cmvn_stats;
  const int32 dim = AudioFeatureDim(classifier);
  if (!classifier.normalized_globally || (stats.NumRows() == 2 && stats.NumCols() == dim + 1 &&
                                          stats(0, dim) >= 1 && std::isfinite(stats.Sum()))) {
    return;
  }
  Fail("the CMVN statistics are not those of {} {}", dim,
       classifier.IsRecognizer() ? "bands" : "MFCCs");
}

}  // namespace doppio::detail
