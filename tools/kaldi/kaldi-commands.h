/// The list of Kaldi's programs that doppio has.
#pragma once

#include "kaldi/kaldi-program.h"

namespace doppio::tools {

std::span<const KaldiCommand> KaldiCommands();

int ComputeFbankFeats(KaldiProgram& program);
int ComputeMfccFeats(KaldiProgram& program);
int ComputeCmvnStats(KaldiProgram& program);
int ApplyCmvnToFeats(KaldiProgram& program);
int AddDeltas(KaldiProgram& program);
int SpliceFeats(KaldiProgram& program);
int ExtractSegments(KaldiProgram& program);
int WavToDuration(KaldiProgram& program);
int CopyFeats(KaldiProgram& program);
int CopyMatrix(KaldiProgram& program);
int CopyVector(KaldiProgram& program);
int CopyIntVector(KaldiProgram& program);
int CopyPost(KaldiProgram& program);
int FeatToDim(KaldiProgram& program);
int FeatToLen(KaldiProgram& program);
int NnetInit(KaldiProgram& program);
int RawNnetCopy(KaldiProgram& program);
int RawNnetInfo(KaldiProgram& program);
int NnetToRawNnet(KaldiProgram& program);
int NnetAmCopy(KaldiProgram& program);
int NnetAmInfo(KaldiProgram& program);
int NnetCompute(KaldiProgram& program);
int NnetAmCompute(KaldiProgram& program);
int Nnet3Init(KaldiProgram& program);
int Nnet3Copy(KaldiProgram& program);
int Nnet3AmCopy(KaldiProgram& program);
int Nnet3Info(KaldiProgram& program);
int Nnet3Compute(KaldiProgram& program);
int Nnet3XvectorCompute(KaldiProgram& program);

}  // namespace doppio::tools
