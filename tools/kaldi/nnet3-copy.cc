// nnet3-init, and the programs that copy and describe the nets of nnet3.

#include "doppio/base/random.h"
#include "io/stream/input.h"
#include "kaldi/kaldi-commands.h"
#include "nnet/model/editing.h"

namespace doppio::tools {
namespace {

void ApplyConfig(const KaldiProgram& program, const std::string& name, Nnet* nnet) {
  detail::Input config(detail::ParseInputName(name, program.AllowedPipes()));
  nnet->ApplyConfig(config.Stream(), config.Name());
}

struct Nnet3CopyFlags {
  explicit Nnet3CopyFlags(KaldiProgram& program) {
    program.Register("binary", &binary, "Write in binary");
    program.Register("nnet-config", &config, "Add or replace these components and nodes");
    program.Register("learning-rate", &rate, "Set each to this times its factor, unless negative");
    program.Register("prepare-for-test", &for_test, "Put batch-norm and dropout in test mode");
  }

  void Apply(const KaldiProgram& program, Nnet* nnet) const {
    if (!config.empty()) ApplyConfig(program, config, nnet);
    if (rate >= 0) detail::SetLearningRate(rate, nnet);
    if (!for_test) return;
    detail::SetBatchNormTestMode(true, nnet);
    detail::SetDropoutTestMode(true, nnet);
  }

  bool binary = true;
  std::string config;
  float rate = -1;
  bool for_test = false;
};

}  // namespace

int Nnet3Init(KaldiProgram& program) {
  bool binary = true;
  int32 srand = 0;
  program.Register("binary", &binary, "Write in binary");
  program.Register("srand", &srand, "The seed of the weights");
  program.Start();
  SeedRandom(srand);
  const int last = program.NumArgs();
  Nnet nnet = last == 3 ? ReadNet(program, program.GetArg(1), NnetFormat::kNnet3) : Nnet();
  ApplyConfig(program, program.GetArg(last - 1), &nnet);
  WriteObject(program.GetArg(last), nnet, binary, program.AllowedPipes());
  return 0;
}

int Nnet3Copy(KaldiProgram& program) {
  Nnet3CopyFlags flags(program);
  bool test_mode = false;
  program.Register("batchnorm-test-mode", &test_mode, "The mode that every batch-norm gets");
  program.Start();
  Nnet nnet = ReadNet(program, program.GetArg(1), NnetFormat::kNnet3);
  flags.Apply(program, &nnet);
  detail::SetBatchNormTestMode(test_mode || flags.for_test, &nnet);
  WriteObject(program.GetArg(2), nnet, flags.binary, program.AllowedPipes());
  return 0;
}

int Nnet3AmCopy(KaldiProgram& program) {
  Nnet3CopyFlags flags(program);
  bool raw = false;
  std::string other_net;
  program.Register("raw", &raw, "Write only the net");
  program.Register("set-raw-nnet", &other_net, "First put this net in the place of the model's");
  program.Start();
  AcousticModel model = ReadAcousticModel(program, program.GetArg(1), NnetFormat::kNnet3);
  if (!other_net.empty()) model.nnet = ReadNet(program, other_net, NnetFormat::kNnet3);
  flags.Apply(program, &model.nnet);
  if (model.priors.Dim() != model.nnet.OutputDim()) model.priors.Resize(0);
  if (raw) model.transitions.reset();
  WriteObject(program.GetArg(2), model, flags.binary, program.AllowedPipes());
  return 0;
}

int Nnet3Info(KaldiProgram& program) {
  program.Start();
  program.WriteText("-", ReadNet(program, program.GetArg(1), NnetFormat::kNnet3).Info());
  return 0;
}

}  // namespace doppio::tools
