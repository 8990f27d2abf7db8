// feat-to-dim and feat-to-len.

#include "doppio/matrix/general-matrix.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

int WriteSizes(KaldiProgram& program, MatrixIndexT (GeneralMatrix::*size)() const) {
  auto in = program.Reader<GeneralMatrix>(1);
  auto out = program.Writer<int32>(2);
  for (; !in.Done(); in.Next(), program.CountDone()) out.Write(in.Key(), (in.Value().*size)());
  return program.Finish(KaldiProgram::kEmptyPasses, &out);
}

int WriteOneSize(const KaldiProgram& program, const std::string& name, int64 size) {
  program.WriteText(name, fmt::format("{}\n", size));
  return 0;
}

}  // namespace

int FeatToDim(KaldiProgram& program) {
  program.Start();
  if (IsWspecifier(program.GetArg(2))) return WriteSizes(program, &GeneralMatrix::NumCols);
  auto in = program.Reader<GeneralMatrix>(1);
  if (in.Done()) detail::Fail("{}: has no entries", program.GetArg(1));
  return WriteOneSize(program, program.GetArg(2), in.Value().NumCols());
}

int FeatToLen(KaldiProgram& program) {
  program.Start();
  if (program.NumArgs() == 2) return WriteSizes(program, &GeneralMatrix::NumRows);
  int64 total = 0;
  for (auto in = program.Reader<GeneralMatrix>(1); !in.Done(); in.Next()) {
    total += in.Value().NumRows();
  }
  return WriteOneSize(program, "-", total);
}

}  // namespace doppio::tools
