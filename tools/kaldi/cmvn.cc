// compute-cmvn-stats and apply-cmvn.

#include "doppio/feat/cmvn.h"

#include "base/text.h"
#include "doppio/matrix/general-matrix.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

class StatsAdder {
 public:
  StatsAdder(KaldiProgram* program, const std::string& weights)
      : program_(*program),
        weights_(program->IfNamed<RandomAccessTableReader<Vector<float>>>(weights)) {}

  void Add(const std::string& key, const Matrix<float>& features, Matrix<double>* stats) {
    if (features.NumRows() == 0) return program_.Skip(key, "it has no frames");
    if (weights_ && !weights_->HasKey(key)) return program_.Skip(key, "it has no weights");
    const Vector<float>* weights = weights_ ? &weights_->Value(key) : nullptr;
    if (weights != nullptr && weights->Dim() != features.NumRows()) {
      return program_.Skip(
          key, fmt::format("it has {} frames but {} weights", features.NumRows(), weights->Dim()));
    }
    detail::WithLocation("key " + detail::Quote(key), [&] {
      detail::OnGpu(detail::Device{})
          ? AccumulateCmvnStats(CuMatrix<float>(features), stats, weights)
          : AccumulateCmvnStats(features, stats, weights);
    });
    program_.CountDone();
  }

 private:
  KaldiProgram& program_;
  std::optional<RandomAccessTableReader<Vector<float>>> weights_;
};

int WriteSpeakerStats(KaldiProgram& program, const std::string& spk2utt, StatsAdder* adder) {
  SequentialTableReader<std::vector<std::string>> speakers(spk2utt, program.AllowedPipes());
  RandomAccessTableReader<Matrix<float>> features(program.GetArg(1), program.AllowedPipes());
  auto out = program.Writer<Matrix<double>>(2);
  for (; !speakers.Done(); speakers.Next()) {
    Matrix<double> stats;
    for (const std::string& key : speakers.Value()) {
      features.HasKey(key) ? adder->Add(key, features.Value(key), &stats)
                           : program.Skip(key, "it has no features");
    }
    stats.NumRows() > 0 ? out.Write(speakers.Key(), stats)
                        : program.Skip(speakers.Key(), "the speaker has no frames");
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

std::vector<int32> ParseSkipDims(const std::string& text) {
  std::vector<int32> dims;
  for (const std::string_view word : detail::Split(text, ":")) {
    const auto dim = detail::ParseNumber<int32>(word);
    if (!dim) detail::Fail("--skip-dims takes columns such as 0:5, not {}", detail::Quote(text));
    dims.push_back(*dim);
  }
  return dims;
}

/// Compressed matrices stay so.
int CopyUnnormalised(KaldiProgram& program) {
  auto in = program.Reader<GeneralMatrix>(2);
  auto out = program.Writer<GeneralMatrix>(3);
  for (; !in.Done(); in.Next(), program.CountDone()) out.Write(in.Key(), in.Value());
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace

int ComputeCmvnStats(KaldiProgram& program) {
  std::string spk2utt, weights;
  bool binary = true;
  program.Register("spk2utt", &spk2utt, "An rspecifier, for an entry for each speaker");
  program.Register("weights", &weights, "An rspecifier of vectors, with a weight for each frame");
  program.Register("binary", &binary, "The form of a single output file");
  program.Start();
  const bool to_table = IsWspecifier(program.GetArg(2));
  if (!spk2utt.empty() && !to_table) detail::Fail("--spk2utt needs a table as the output");
  program.SelectDevice();
  StatsAdder adder(&program, weights);
  if (!spk2utt.empty()) return WriteSpeakerStats(program, spk2utt, &adder);

  auto in = program.Reader<Matrix<float>>(1);
  auto out = program.IfNamed<TableWriter<Matrix<double>>>(to_table ? program.GetArg(2) : "");
  Matrix<double> stats;
  for (; !in.Done(); in.Next()) {
    adder.Add(in.Key(), in.Value(), &stats);
    if (out && stats.NumRows() > 0) out->Write(in.Key(), std::exchange(stats, {}));
  }
  if (stats.NumRows() > 0) {
    WriteObject(program.GetArg(2), Matrix<float>(stats), binary, program.AllowedPipes());
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

int ApplyCmvnToFeats(KaldiProgram& program) {
  CmvnOptions options;
  std::string utt2spk, skip_dims;
  bool norm_means = true;
  program.Register("utt2spk", &utt2spk, "An rspecifier, if the statistics are keyed by speaker");
  program.Register("norm-means", &norm_means, "False copies the features unchanged");
  program.Register("norm-vars", &options.norm_vars, "Divide by the standard deviation too");
  program.Register("skip-dims", &skip_dims, "Columns to leave as they are, such as 13:14:15");
  program.Register("reverse", &options.reverse, "Undo the normalisation");
  program.Start();
  options.skip_dims = ParseSkipDims(skip_dims);
  if (options.norm_vars && !norm_means) detail::Fail("--norm-vars needs --norm-means");
  if (!norm_means) return CopyUnnormalised(program);
  program.SelectDevice();

  std::optional<SpeakerTable<Matrix<double>>> table;
  Matrix<double> global;
  if (IsRspecifier(program.GetArg(1))) {
    table.emplace(program, program.GetArg(1), utt2spk);
  } else {
    if (!utt2spk.empty())
      detail::Fail("--utt2spk needs a table of statistics, such as ark:cmvn.ark");
    global = ReadObject<Matrix<double>>(program.GetArg(1), program.AllowedPipes());
  }
  auto in = program.Reader<Matrix<float>>(2);
  auto out = program.Writer<Matrix<float>>(3);
  for (; !in.Done(); in.Next()) {
    const Matrix<double>* stats = table ? table->Find(in.Key()) : &global;
    if (stats == nullptr) {
      program.Skip(in.Key(), "it has no statistics");
      continue;
    }
    out.Write(in.Key(), program.OnDevice(std::move(in.Value()), [&](auto* features, auto* result) {
      detail::WithLocation(fmt::format("{}, for {}", program.GetArg(1), detail::Quote(in.Key())),
                           [&] { ApplyCmvn(*stats, options, features); });
      result->Swap(features);
    }));
    program.CountDone();
  }
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace doppio::tools
