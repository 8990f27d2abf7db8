/// A net with the HMMs and priors that Kaldi's decoders need beside it.
#pragma once

#include <optional>

#include "doppio/io/table.h"
#include "doppio/nnet/nnet.h"
#include "doppio/nnet/transition-model.h"

namespace doppio {

/// Kaldi's final.mdl; or, with no transition model, a raw net. Read takes either.
struct DOPPIO_API AcousticModel {
  std::optional<TransitionModel> transitions;
  Nnet nnet;
  Vector<float> priors;  ///< of the classes, or empty; a raw net has none

  /// After the binary marker, if there is one.
  void Read(std::istream& in, bool binary);
  void Write(std::ostream& out, bool binary) const;

  /// What Kaldi's nnet-am-info prints.
  std::string Info() const;
};

/// These let ReadObject and WriteObject take an Nnet or an AcousticModel.
template <>
DOPPIO_API const detail::Codec& detail::CodecOf<Nnet>();
template <>
DOPPIO_API const detail::Codec& detail::CodecOf<AcousticModel>();

}  // namespace doppio
