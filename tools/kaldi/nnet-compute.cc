// nnet-compute and nnet-am-compute.

#include "base/text.h"
#include "doppio/nnet/acoustic-model.h"
#include "doppio/nnet/inference.h"
#include "io/stream/specifiers.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

void RegisterInference(KaldiProgram& program, InferenceOptions* options) {
  program.Register("apply-log", &options->apply_log, "Write the logarithms of the outputs");
  program.Register("pad-input", &options->pad_input,
                   "Repeat the first and last frames, so that each frame gets an output");
}

int ComputeOutputs(KaldiProgram& program, const Nnet& nnet, const InferenceOptions& options) {
  constexpr int64 kBatchFrames = 4096;
  Inference inference(nnet, options);
  auto in = program.Reader<Matrix<float>>(2);
  auto out = program.Writer<Matrix<float>>(3);
  // Whoever asks for flushing may be waiting for an answer before sending more.
  const int64 enough = detail::ParseWspecifier(program.GetArg(3)).flush ? 0 : kBatchFrames;
  std::vector<std::string> keys;
  std::vector<Matrix<float>> batch;
  int64 frames = 0;
  const auto compute = [&] {
    for (size_t i = 0; const Matrix<float>& outputs : inference.Compute(batch)) {
      const std::string& key = keys[i++];
      if (outputs.NumRows() == 0) {
        program.Skip(key, "it is too short to give an output");
      } else {
        out.Write(key, outputs);
        program.CountDone();
      }
    }
    keys.clear();
    batch.clear();
    frames = 0;
  };
  for (; !in.Done(); in.Next()) {
    if (in.Value().NumRows() > 0 && in.Value().NumCols() != nnet.InputDim()) {
      detail::Fail("{}: {} has {} features a frame, but the net takes {}", program.GetArg(2),
                   detail::Quote(in.Key()), in.Value().NumCols(), nnet.InputDim());
    }
    keys.push_back(in.Key());
    frames += batch.emplace_back(std::move(in.Value())).NumRows();
    if (frames >= enough) compute();
  }
  compute();
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace

int NnetCompute(KaldiProgram& program) {
  InferenceOptions options;
  RegisterInference(program, &options);
  program.Start();
  program.SelectDevice();
  return ComputeOutputs(program, ReadObject<Nnet>(program.GetArg(1), program.AllowedPipes()),
                        options);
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
