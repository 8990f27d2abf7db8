// nnet3-compute and nnet3-xvector-compute.

#include "kaldi/batches.h"
#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

/// Kaldi's two programs share these.
class ChunkFlags {
 public:
  explicit ChunkFlags(KaldiProgram& program) {
    program.Register("frame-subsampling-factor", &options_.frame_subsampling_factor,
                     "Give an output for only every so many frames; chain models need 3");
    program.Register("acoustic-scale", &options_.acoustic_scale, "Multiply the outputs by this");
    program.Register("frames-per-chunk", &options_.frames_per_chunk,
                     "The frames that share an online i-vector and the ends of their input");
    program.Register("extra-left-context", &options_.extra_left_context,
                     "Frames to give each chunk before those that the net needs");
    program.Register("extra-right-context", &options_.extra_right_context, "And after those");
    program.Register("extra-left-context-initial", &initial_,
                     "For an utterance's first chunk, unless this is negative");
    program.Register("extra-right-context-final", &final_, "For its last, likewise");
    program.Register("cache-capacity", &unused_, "Ignored: memory is bounded anyway");
  }

  InferenceOptions Options() const {
    InferenceOptions options = options_;
    if (initial_ >= 0) options.extra_left_context_initial = initial_;
    if (final_ >= 0) options.extra_right_context_final = final_;
    return options;
  }

 private:
  InferenceOptions options_;
  int32 initial_ = -1;
  int32 final_ = -1;
  int32 unused_ = 64;
};

class IvectorFlags {
 public:
  explicit IvectorFlags(KaldiProgram& program) {
    program.Register("ivectors", &vectors_, "A table with a vector for each utterance or speaker");
    program.Register("utt2spk", &utt2spk_, "A table of speakers, if --ivectors has theirs");
    program.Register("online-ivectors", &matrices_, "A table with a matrix for each utterance");
    program.Register("online-ivector-period", &period_, "The frames for each row of those");
  }

  int32 Period() const { return matrices_.empty() ? 0 : period_; }

  /// Empty if there is no table.
  FindIvectors Open(const KaldiProgram& program) const {
    if (!matrices_.empty()) {
      if (!vectors_.empty()) detail::Fail("give --ivectors or --online-ivectors, but not both");
      if (period_ <= 0) detail::Fail("--online-ivectors needs a positive --online-ivector-period");
      return Finder(std::make_shared<SpeakerTable<Matrix<float>>>(program, matrices_, ""));
    }
    if (vectors_.empty()) return {};
    return Finder(std::make_shared<SpeakerTable<Vector<float>>>(program, vectors_, utt2spk_));
  }

 private:
  static Matrix<float> AsRows(const Matrix<float>& rows) { return rows; }
  static Matrix<float> AsRows(const Vector<float>& row) {
    return Matrix<float>(SubMatrix<float>(row.Data(), row.Dim() > 0 ? 1 : 0, row.Dim(), row.Dim()));
  }

  template <class Table>
  static FindIvectors Finder(const std::shared_ptr<Table>& table) {
    return [table](const std::string& key) {
      const auto* found = table->Find(key);
      return found == nullptr ? std::nullopt : std::optional(AsRows(*found));
    };
  }

  std::string vectors_;
  std::string utt2spk_;
  std::string matrices_;
  int32 period_ = 0;
};

}  // namespace

int Nnet3Compute(KaldiProgram& program) {
  ChunkFlags chunks(program);
  IvectorFlags ivectors(program);
  bool use_priors = false, apply_exp = false;
  program.Register("use-priors", &use_priors, "Subtract the logarithms of the model's priors");
  program.Register("apply-exp", &apply_exp, "Write e to the power of the outputs");
  program.Start();
  program.SelectDevice();
  const AcousticModel model =
      use_priors ? ReadAcousticModel(program, program.GetArg(1), NnetFormat::kNnet3)
                 : AcousticModel{{}, ReadNet(program, program.GetArg(1), NnetFormat::kNnet3), {}};
  InferenceOptions options = chunks.Options();
  options.priors = model.priors;
  options.apply_exp = apply_exp;
  options.online_ivector_period = ivectors.Period();
  return ComputeOutputs(program, model.nnet, options, ivectors.Open(program));
}

int Nnet3XvectorCompute(KaldiProgram& program) {
  ChunkFlags unused(program);  // Kaldi's program takes them too, to no effect.
  XvectorOptions options;
  program.Register("chunk-size", &options.chunk_size,
                   "Average over chunks so long; -1 is one chunk");
  program.Register("min-chunk-size", &options.min_chunk_size, "The least frames of a chunk");
  program.Register("pad-input", &options.pad_input, "Pad a shorter chunk, and do not drop it");
  program.Start();
  program.SelectDevice();
  const Nnet nnet = ReadNet(program, program.GetArg(1), NnetFormat::kNnet3);
  Inference inference =
      detail::WithLocation(program.GetArg(1), [&] { return Inference(nnet, {}); });
  auto out = program.Writer<Vector<float>>(3);
  ForEachBatch(program, nnet, inference, /*width=*/1, {}, [&](const Batch& batch) {
    const std::vector<Vector<float>> xvectors = detail::WithLocation(
        program.GetArg(1), [&] { return inference.ComputeXvectors(batch.features, options); });
    for (size_t i = 0; i < xvectors.size(); ++i) {
      if (xvectors[i].Dim() == 0) {
        program.Skip(batch.keys[i], "it is too short to give an x-vector");
      } else {
        out.Write(batch.keys[i], xvectors[i]);
        program.CountDone();
      }
    }
  });
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace doppio::tools
