// A filter of tables, written for Kaldi. It takes each utterance's mean out of its features:
//
//   compute-fbank-feats scp:wav.scp ark:- | normalize-feats ark:- ark:- | add-deltas ark:-
//   ark:out.ark

#include "base/kaldi-common.h"
#include "matrix/kaldi-matrix.h"
#include "util/common-utils.h"

namespace kaldi {

static void Normalize(bool norm_vars, MatrixBase<double>* feats) {
  Vector<double> column_values(feats->NumCols());
  column_values.AddRowSumMat(1.0 / feats->NumRows(), *feats);
  feats->AddVecToRows(-1.0, column_values);
  if (!norm_vars) return;
  column_values.AddDiagMat2(1.0 / feats->NumRows(), *feats, kTrans, 0.0);
  column_values.ApplyFloor(1e-20);
  column_values.ApplyPow(-0.5);
  feats->MulColsVec(column_values);
}

}  // namespace kaldi

int main(int argc, char* argv[]) {
  try {
    bool norm_vars = false;
    kaldi::ParseOptions options(
        "Usage: normalize-feats [options] <feats-rspecifier> <feats-wspecifier>\n");
    options.Register("norm-vars", &norm_vars, "Give each column the variance 1 too");
    options.Read(argc, argv);
    if (options.NumArgs() != 2) {
      options.PrintUsage();
      return 1;
    }

    int32 done = 0;
    kaldi::SequentialDoubleMatrixReader reader(options.GetArg(1));
    kaldi::BaseFloatMatrixWriter writer(options.GetArg(2));
    for (; !reader.Done(); reader.Next()) {
      kaldi::Matrix<double>& feats = reader.Value();
      if (feats.NumRows() == 0) {
        KALDI_WARN << "The utterance " << reader.Key() << " is empty";
        continue;
      }
      kaldi::Normalize(norm_vars, &feats);
      writer.Write(reader.Key(), kaldi::Matrix<kaldi::BaseFloat>(feats));
      done++;
    }
    KALDI_LOG << "Normalized " << done << " utterances";
    return done > 0 ? 0 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 255;
  }
}
