#include "doppio/nnet/inference.h"

#include <algorithm>

#include "base/check.h"
#include "kernels/training/minibatch.h"
#include "nnet/components/checks.h"
#include "nnet/model/net-runner.h"

namespace doppio {
namespace detail {
namespace {

/// Matrices of one width, end to end on the device.
struct Stack {
  template <class Each>
  Stack(const std::vector<Each>& matrices, int32 cols) {
    int32 total = 0;
    for (const Each& each : matrices) {
      spans.push_back({total, int64{total} + each.NumRows() - 1});
      total = CheckedInt("the number of frames in a batch", spans.back().last + 1, 0, 1 << 30);
    }
    if (total == 0) return;
    Each all(total, cols, kUndefined);
    for (size_t i = 0; i < matrices.size(); ++i) {
      if (spans[i].IsEmpty()) continue;
      all.RowRange(static_cast<int32>(spans[i].first), matrices[i].NumRows())
          .CopyFromMat(matrices[i]);
    }
    rows = CuMatrix<float>(std::move(all));
  }

  std::vector<Span> spans;
  CuMatrix<float> rows;
};

}  // namespace
}  // namespace detail

using detail::Fail;
using detail::Outputs;
using detail::Stretch;

class Inference::State {
 public:
  State(const Nnet& nnet, const InferenceOptions& options)
      : nnet_(nnet), options_(options), runner_(nnet, options), priors_(options.priors) {
    detail::CheckedInt("the online i-vector period", options.online_ivector_period, 0);
    const Vector<float>& priors = options.priors;
    if (priors.Dim() == 0) return;
    if (priors.Dim() != nnet.OutputDim()) {
      Fail("there are {} priors for {} outputs", priors.Dim(), nnet.OutputDim());
    }
    if (!(priors.Min() > 0)) Fail("a prior is {} but must be positive", priors.Min());
    GivesLogs() ? priors_.ApplyLog() : priors_.InvertElements();
  }

  void Check(int32 frames, int32 dim, const MatrixBase<float>& ivectors) const {
    if (frames == 0) return;
    if (dim != nnet_.InputDim()) {
      Fail("the features have {} columns but the net takes {}", dim, nnet_.InputDim());
    }
    if (ivectors.NumCols() != nnet_.IvectorDim()) {
      Fail("the i-vectors have the dimension {} but the net takes {}", ivectors.NumCols(),
           nnet_.IvectorDim());
    }
    const int32 period = options_.online_ivector_period;
    if (period == 0 && ivectors.NumRows() > 1) {
      Fail("there are {} i-vectors for one utterance, but no online period", ivectors.NumRows());
    }
    if (period == 0 || ivectors.NumRows() == 0 || NumOutputs(frames) <= 0) return;
    constexpr int64 kMostFramesBeyond = 50;
    const int64 last = runner_.LastIvector(NumOutputs(frames), period);
    if ((last + 1 - ivectors.NumRows()) * period > kMostFramesBeyond) {
      Fail("there are {} online i-vectors with the period {}, too few for {} frames",
           ivectors.NumRows(), period, frames);
    }
  }

  /// `Each` is Matrix or CuMatrix.
  template <class Each>
  std::vector<Each> Compute(const std::vector<Each>& utterances,
                            const std::vector<Matrix<float>>& ivectors) {
    if (!ivectors.empty() && ivectors.size() != utterances.size()) {
      Fail("there are i-vectors for {} of {} utterances", ivectors.size(), utterances.size());
    }
    const Matrix<float> none;
    for (size_t i = 0; i < utterances.size(); ++i) {
      Check(utterances[i].NumRows(), utterances[i].NumCols(),
            ivectors.empty() ? none : ivectors[i]);
    }
    const detail::Stack features(utterances, nnet_.InputDim());
    const detail::Stack speakers(ivectors, nnet_.IvectorDim());
    std::vector<Each> results(utterances.size());
    std::vector<Stretch> stretches;
    for (int32 i = 0; i < std::ssize(utterances); ++i) {
      const int32 outputs = NumOutputs(utterances[i].NumRows());
      if (outputs <= 0) continue;
      results[i].Resize(outputs, nnet_.OutputDim(), kUndefined);
      const auto origin = static_cast<int32>(features.spans[i].first) +
                          (options_.pad_input ? 0 : nnet_.LeftContext());
      runner_.Cut({i, features.spans[i], origin, outputs},
                  ivectors.empty() ? detail::Span() : speakers.spans[i],
                  options_.online_ivector_period, &stretches);
    }
    runner_.Run(features.rows, speakers.rows, stretches,
                [&](CuMatrixBase<float>& rows, std::span<const Outputs> all) {
                  Finish(&rows);
                  for (const Outputs& some : Joined(all)) {
                    results[some.owner]
                        .RowRange(some.first, some.count)
                        .CopyFromMat(rows.RowRange(some.row, some.count));
                  }
                });
    return results;
  }

  std::vector<Vector<float>> ComputeXvectors(const std::vector<Matrix<float>>& utterances,
                                             const XvectorOptions& options) {
    if (options.chunk_size != -1)
      detail::CheckedInt("the chunk size", options.chunk_size, 1, 1 << 30);
    const int32 least = detail::CheckedInt("the least chunk size", options.min_chunk_size, 0);
    for (const Matrix<float>& each : utterances)
      Check(each.NumRows(), each.NumCols(), Matrix<float>());
    const detail::Stack features(utterances, nnet_.InputDim());
    std::vector<Stretch> chunks;
    std::vector<int32> owners;
    std::vector<double> weights(utterances.size());
    for (int32 i = 0; i < std::ssize(utterances); ++i) {
      const detail::Span all = features.spans[i];
      const int64 size = options.chunk_size < 0 ? all.Size() : options.chunk_size;
      for (int64 first = all.first; first <= all.last; first += size) {
        const detail::Span rows = all.Within({first, first + size - 1});
        const int64 lacking = std::max<int64>(least - rows.Size(), 0);
        if (lacking > 0 && !options.pad_input) continue;
        chunks.push_back({.owner = static_cast<int32>(chunks.size()),
                          .rows = rows,
                          .origin = static_cast<int32>(first - lacking / 2),
                          .outputs = 1,
                          .supplied = {0, rows.Size() + lacking - 1}});
        owners.push_back(i);
        weights[i] += static_cast<double>(rows.Size());
      }
    }
    std::vector<Vector<double>> sums(utterances.size());
    runner_.Run(features.rows, CuMatrix<float>(), chunks,
                [&](CuMatrixBase<float>& rows, std::span<const Outputs> all) {
                  const Matrix<double> here(rows);
                  for (const Outputs& one : all) {
                    const int32 i = owners[one.owner];
                    sums[i].Resize(here.NumCols(), kCopyData);
                    sums[i].AddVec(static_cast<double>(chunks[one.owner].rows.Size()) / weights[i],
                                   here.Row(one.row));
                  }
                });
    return {sums.begin(), sums.end()};
  }

 private:
  bool GivesLogs() const { return nnet_.Format() == NnetFormat::kNnet3; }

  int32 NumOutputs(int32 frames) const {
    if (!options_.pad_input) frames -= nnet_.LeftContext() + nnet_.RightContext();
    return static_cast<int32>(
        detail::CeilDiv(std::max(frames, 0), options_.frame_subsampling_factor));
  }

  /// An utterance's chunks often follow each other, and then one copy does for all.
  static std::vector<Outputs> Joined(std::span<const Outputs> all) {
    std::vector<Outputs> joined;
    for (const Outputs& next : all) {
      Outputs* last = joined.empty() ? nullptr : &joined.back();
      if (last != nullptr && last->owner == next.owner && last->first + last->count == next.first &&
          last->row + last->count == next.row) {
        last->count += next.count;
      } else {
        joined.push_back(next);
      }
    }
    return joined;
  }

  void Finish(CuMatrixBase<float>* outputs) const {
    if (priors_.Dim() > 0 && GivesLogs()) {
      outputs->AddVecToRows(-1, priors_);
    } else if (priors_.Dim() > 0) {
      outputs->MulColsVec(priors_);
      CuVector<float> sums(outputs->NumRows(), kUndefined);
      sums.AddColSumMat(1, *outputs, 0);
      outputs->DivRowsVec(sums);
    }
    if (options_.apply_log) {
      outputs->ApplyFloor(detail::kernels::kLeastProbability);
      outputs->ApplyLog();
    }
    if (options_.acoustic_scale != 1) outputs->Scale(options_.acoustic_scale);
    if (options_.apply_exp) outputs->ApplyExp();
  }

  const Nnet& nnet_;
  InferenceOptions options_;
  detail::NetRunner runner_;
  CuVector<float> priors_;  ///< their logarithms, or their inverses
};

Inference::Inference(const Nnet& nnet, const InferenceOptions& options)
    : state_(std::make_unique<State>(nnet, options)) {}

Inference::~Inference() = default;

std::vector<Matrix<float>> Inference::Compute(const std::vector<Matrix<float>>& utterances,
                                              const std::vector<Matrix<float>>& ivectors) {
  return state_->Compute(utterances, ivectors);
}

std::vector<CuMatrix<float>> Inference::ComputeOnDevice(
    const std::vector<CuMatrix<float>>& utterances, const std::vector<Matrix<float>>& ivectors) {
  return state_->Compute(utterances, ivectors);
}

void Inference::Check(int32 frames, int32 dim, const MatrixBase<float>& ivectors) const {
  state_->Check(frames, dim, ivectors);
}

std::vector<Vector<float>> Inference::ComputeXvectors(const std::vector<Matrix<float>>& utterances,
                                                      const XvectorOptions& options) {
  return state_->ComputeXvectors(utterances, options);
}

}  // namespace doppio
