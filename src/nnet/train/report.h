/// The web page that shows how a training run is going.
#pragma once

#include "doppio/nnet/evaluation.h"
#include "nnet/train/history.h"

namespace doppio::detail {

struct RunReport {
  const std::vector<Iteration>& history;
  int32 iterations;                                           ///< of the whole run
  std::vector<std::pair<std::string, std::string>> settings;  ///< names and values
  const std::vector<std::string>& labels;
  const std::optional<Evaluation>& scores;  ///< of the latest model that was scored
  std::string scored_on;                    ///< such as "the validation data"

  /// A page that needs no other file, and has no script.
  std::string Html() const;
};

}  // namespace doppio::detail
