// nnet-compute and nnet-am-compute.

#include "kaldi/batches.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

void RegisterInference(KaldiProgram& program, InferenceOptions* options) {
  program.Register("apply-log", &options->apply_log, "Write the logarithms of the outputs");
  program.Register("pad-input", &options->pad_input,
                   "Repeat the first and last frames, so that each frame gets an output");
}

}  // namespace

int NnetCompute(KaldiProgram& program) {
  InferenceOptions options;
  RegisterInference(program, &options);
  program.Start();
  program.SelectDevice();
  return ComputeOutputs(program, ReadNet(program, program.GetArg(1)), options);
}

int NnetAmCompute(KaldiProgram& program) {
  InferenceOptions options;
  RegisterInference(program, &options);
  bool divide = false;
  int32 chunk_size = 0;
  program.Register("divide-by-priors", &divide, "And then scale each row to a sum of 1");
  program.Register("chunk-size", &chunk_size, "Ignored: memory is bounded anyway");
  program.Start();
  program.SelectDevice();
  const AcousticModel model = ReadAcousticModel(program, program.GetArg(1));
  if (divide && model.priors.Dim() == 0) detail::Fail("{}: has no priors", program.GetArg(1));
  if (divide) options.priors = model.priors;
  return ComputeOutputs(program, model.nnet, options);
}

}  // namespace doppio::tools
