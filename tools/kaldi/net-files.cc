// Reading the nets of the programs that take only one format.

#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

void CheckFormat(const std::string& name, const Nnet& nnet, NnetFormat format) {
  if (nnet.Format() == format) return;
  detail::Fail("{}: is a net of {}", name,
               format == NnetFormat::kNnet2
                   ? "nnet3, whose programs begin with nnet3-"
                   : "nnet2, whose programs begin with nnet- or raw-nnet-");
}

}  // namespace

Nnet ReadNet(const KaldiProgram& program, const std::string& name, NnetFormat format) {
  Nnet nnet = ReadObject<Nnet>(name, program.AllowedPipes());
  CheckFormat(name, nnet, format);
  return nnet;
}

AcousticModel ReadAcousticModel(const KaldiProgram& program, const std::string& name,
                                NnetFormat format) {
  auto model = ReadObject<AcousticModel>(name, program.AllowedPipes());
  CheckFormat(name, model.nnet, format);
  if (!model.transitions) detail::Fail("{}: is a raw net, not an acoustic model", name);
  return model;
}

}  // namespace doppio::tools
