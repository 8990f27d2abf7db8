// add-deltas and splice-feats.

#include "doppio/feat/context.h"

#include "base/text.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {

int AddDeltas(KaldiProgram& program) {
  DeltaOptions options;
  int32 truncate = 0;
  program.Register("delta-order", &options.order, "The highest order of slope");
  program.Register("delta-window", &options.window, "The frames on each side, for the first order");
  program.Register("truncate", &truncate, "Unless 0, use only so many leading columns");
  program.Start();
  options.Check();
  program.SelectDevice();
  auto in = program.Reader<Matrix<float>>(1);
  auto out = program.Writer<Matrix<float>>(2);
  for (; !in.Done(); in.Next()) {
    const int32 dim = in.Value().NumCols();
    if (dim == 0) {
      program.Skip(in.Key(), "it has no frames");
      continue;
    }
    if (truncate < 0 || truncate > dim) {
      detail::Fail("{}, key {}: cannot truncate {} columns to {}", program.GetArg(1),
                   detail::Quote(in.Key()), dim, truncate);
    }
    out.Write(in.Key(), program.OnDevice(std::move(in.Value()), [&](auto* features, auto* result) {
      ComputeDeltas(options, features->ColRange(0, truncate > 0 ? truncate : dim), result);
    }));
    program.CountDone();
  }
  return program.Finish(KaldiProgram::kEmptyPasses, &out);
}

int SpliceFeats(KaldiProgram& program) {
  SpliceOptions options;
  program.Register("left-context", &options.left_context, "Earlier frames");
  program.Register("right-context", &options.right_context, "Later frames");
  program.Start();
  options.Check();
  program.SelectDevice();
  auto in = program.Reader<Matrix<float>>(1);
  auto out = program.Writer<Matrix<float>>(2);
  for (; !in.Done(); in.Next(), program.CountDone()) {
    if (in.Value().NumRows() == 0) {
      detail::Fail("{}, key {}: has no frames to splice", program.GetArg(1),
                   detail::Quote(in.Key()));
    }
    out.Write(in.Key(), program.OnDevice(std::move(in.Value()), [&](auto* features, auto* result) {
      SpliceFrames(options, *features, result);
    }));
  }
  return program.Finish(KaldiProgram::kEmptyPasses, &out);
}

}  // namespace doppio::tools
