#include "kaldi/batches.h"

#include <algorithm>

#include "base/text.h"
#include "io/stream/specifiers.h"

namespace doppio::tools {

void ForEachBatch(KaldiProgram& program, const Nnet& nnet, const Inference& inference, int32 width,
                  const FindIvectors& find_ivectors,
                  const std::function<void(const Batch&)>& compute) {
  const int64 elements = int64{1} << (detail::OnGpu(detail::Device{}) ? 25 : 23);
  // Whoever asks for flushing may be waiting for an answer before sending more.
  const int64 enough = detail::ParseWspecifier(program.GetArg(3)).flush
                           ? 0
                           : std::clamp<int64>(elements / std::max(width, 1), 4096, 1 << 16);
  Batch batch;
  int64 frames = 0;
  for (auto in = program.Reader<Matrix<float>>(2); !in.Done(); in.Next()) {
    Matrix<float>& features = in.Value();
    const std::string where = fmt::format("{}: {}", program.GetArg(2), detail::Quote(in.Key()));
    if (features.NumRows() > 0 && features.NumCols() != nnet.InputDim()) {
      detail::Fail("{} has {} features a frame, but the net takes {}", where, features.NumCols(),
                   nnet.InputDim());
    }
    std::optional<Matrix<float>> ivectors =
        find_ivectors ? find_ivectors(in.Key()) : Matrix<float>();
    if (!ivectors) {
      program.Skip(in.Key(), "it has no i-vector");
      continue;
    }
    detail::WithLocation(
        where, [&] { inference.Check(features.NumRows(), features.NumCols(), *ivectors); });
    if (features.NumRows() == 0) ivectors->Resize(0, 0);
    batch.keys.push_back(in.Key());
    batch.ivectors.push_back(std::move(*ivectors));
    frames += batch.features.emplace_back(std::move(features)).NumRows();
    if (frames < enough) continue;
    compute(std::exchange(batch, {}));
    frames = 0;
  }
  compute(batch);
}

int ComputeOutputs(KaldiProgram& program, const Nnet& nnet, const InferenceOptions& options,
                   const FindIvectors& find_ivectors) {
  Inference inference =
      detail::WithLocation(program.GetArg(1), [&] { return Inference(nnet, options); });
  auto out = program.Writer<Matrix<float>>(3);
  const auto write = [&](const Batch& batch) {
    const std::vector<Matrix<float>> results = detail::WithLocation(
        program.GetArg(1), [&] { return inference.Compute(batch.features, batch.ivectors); });
    for (size_t i = 0; i < results.size(); ++i) {
      if (results[i].NumRows() == 0) {
        program.Skip(batch.keys[i], "it is too short to give an output");
      } else {
        out.Write(batch.keys[i], results[i]);
        program.CountDone();
      }
    }
  };
  ForEachBatch(program, nnet, inference, nnet.OutputDim() / options.frame_subsampling_factor,
               find_ivectors, write);
  return program.Finish(KaldiProgram::kEmptyFails, &out);
}

}  // namespace doppio::tools
