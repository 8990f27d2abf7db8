#include "nnet/ctc/ctc-step-runner.h"

#include <cmath>
#include <cstring>

#include "base/check.h"
#include "doppio/feat/cmvn.h"
#include "matrix/dense/ctc-targets.h"
#include "nnet/data/speech.h"
#include "nnet/decode/alphabet.h"
#include "nnet/model/net-parts.h"
#include "nnet/train/frame-targets.h"

namespace doppio::detail {

/// The source and the loss for one bucket.
class CtcStepRunner::Shaped : public MinibatchSource, public Loss {
 public:
  Shaped(CtcStepRunner* runner, Bucket bucket, int32 most_tokens)
      : runner_(*runner),
        bucket_(bucket),
        most_tokens_(std::min(most_tokens, bucket.outputs)),
        plan_(runner->flow_, {{-runner->context_.left, LastTime(bucket.outputs)},
                              {0, 0},
                              bucket.outputs,
                              runner->stride_}),
        times_(plan_.times[Flow::kInput]),
        uploaded_(OffsetOf(kLabels) + sizeof(kernels::CtcLabel) * bucket.sequences * most_tokens_,
                  Device{}),
        losses_(bucket.sequences) {}

  const Plan& OwnPlan() const { return plan_; }
  int64 Cells() const {
    return bucket_.sequences * kernels::CtcSequence::Cells(bucket_.outputs, most_tokens_);
  }

  TrainingStep& Step() {
    if (step_ == nullptr) {
      step_ =
          std::make_unique<TrainingStep>(runner_.flow_, Plans(), this, this,
                                         runner_.optimizer_.get(), Options(NnetMode::kTraining));
    }
    return *step_;
  }
  void DropStep() { step_.reset(); }

  void Measure() {
    if (measuring_ == nullptr) {
      measuring_ =
          std::make_unique<Computation>(runner_.flow_, Plans(), Options(NnetMode::kMeasuring));
    }
    Load(*measuring_);
    measuring_->Forward();
  }

  void Upload(std::span<const ClipToTrain> given) {
    DOPPIO_CHECK(std::ssize(given) <= bucket_.sequences, "there are too many sequences");
    std::vector<kernels::Clip> clips(bucket_.sequences);
    std::vector<int32> lengths(bucket_.sequences);
    CtcTargets targets(runner_.flow_.Vertices().back().dim);
    for (int32 n = 0; n < bucket_.sequences; ++n) {
      const ClipToTrain one = n < std::ssize(given) ? given[n] : ClipToTrain{};
      DOPPIO_CHECK(one.outputs <= bucket_.outputs && std::ssize(one.tokens) <= most_tokens_,
                   "a sequence does not fit its bucket");
      clips[n] = one.clip;
      if (one.outputs > 0) clips[n].last_time = LastTime(one.outputs);
      lengths[n] = one.outputs;
      targets.Add(n, one.outputs, one.tokens);
    }
    std::vector<std::byte> bytes;
    for (const auto part :
         {std::as_bytes(std::span(clips)), std::as_bytes(std::span(targets.sequences)),
          std::as_bytes(std::span(lengths)), std::as_bytes(std::span(targets.labels))}) {
      bytes.insert(bytes.end(), part.begin(), part.end());
    }
    CopyBytes(RouteBetween(Host{}, Device{}), uploaded_.As<char>(), bytes.data(), bytes.size());
  }

  void Load(const Computation& computation) override {
    const View<float> input = computation.Value(Flow::kInput).View();
    kernels::ForEach(
        Device{},
        kernels::MixClips{Uploaded<kernels::Clip>(kClips), bucket_.sequences, times_.Data(),
                          kEnergyFloor, runner_.normalization_.View(), input},
        input.shape);
  }

  void Differentiate(const Computation& computation, CuMatrixBase<float>* deriv) override {
    const kernels::CtcBatch<float> batch{computation.Output().View(),
                                         bucket_.sequences,
                                         Alphabet::kBlank,
                                         Uploaded<kernels::CtcSequence>(kSequences),
                                         Uploaded<kernels::CtcLabel>(kLabels),
                                         {bucket_.sequences, bucket_.outputs},
                                         most_tokens_,
                                         runner_.cells_.As<kernels::Probability<float>>()};
    kernels::QueueCtc(Device{}, batch, losses_.Data(), -1.0F, /*is_padded=*/true, deriv->View());
    runner_.loss_sums_.Range(0, bucket_.sequences).AddVec(1, losses_);
  }

 private:
  /// What is uploaded, end to end.
  enum Part { kClips, kSequences, kLengths, kLabels };

  size_t OffsetOf(Part part) const {
    return bucket_.sequences * ((part > kClips ? sizeof(kernels::Clip) : 0) +
                                (part > kSequences ? sizeof(kernels::CtcSequence) : 0) +
                                (part > kLengths ? sizeof(int32) : 0));
  }

  template <class T>
  const T* Uploaded(Part part) const {
    return reinterpret_cast<const T*>(uploaded_.As<char>() + OffsetOf(part));
  }

  int32 LastTime(int32 outputs) const {
    return (outputs - 1) * runner_.stride_ + runner_.context_.right;
  }
  std::vector<const Plan*> Plans() const {
    return std::vector<const Plan*>(bucket_.sequences, &plan_);
  }
  ComputationOptions Options(NnetMode mode) const {
    return {.mode = mode, .workspace = &runner_.workspace_, .lengths = Uploaded<int32>(kLengths)};
  }

  CtcStepRunner& runner_;
  Bucket bucket_;
  int32 most_tokens_;
  Plan plan_;
  CuArray<int32> times_;
  Buffer uploaded_;
  CuVector<float> losses_;
  std::unique_ptr<TrainingStep> step_;
  std::unique_ptr<Computation> measuring_;
};

CtcStepRunner::CtcStepRunner(const Nnet& nnet, const std::vector<Bucket>& buckets,
                             int32 most_tokens, const MatrixBase<double>& cmvn_stats,
                             const TrainingOptions& options)
    : flow_(NetParts::FlowOf(nnet)),
      stride_(options.frame_subsampling_factor.value()),
      context_{nnet.LeftContext(), nnet.RightContext()},
      loss_sums_(std::ranges::max(buckets, {}, &Bucket::sequences).sequences) {
  if (!CrossEntropy::TakeOverSoftmax(nnet.Format(), &flow_) || !flow_.IsTimeInvariant()) {
    Fail(
        "CTC needs a net that gives scores or their softmax, and reads only fixed offsets in time");
  }
  Matrix<float> normalization(2, nnet.InputDim());
  normalization.Row(1).Set(1);
  SubMatrix<float> means = normalization.RowRange(0, 1), scales = normalization.RowRange(1, 1);
  ApplyCmvn(cmvn_stats, {.reverse = true}, &means);
  scales.AddMat(1, means);
  ApplyCmvn(cmvn_stats, {.norm_vars = true}, &scales);
  normalization_ = CuMatrix<float>(normalization);

  int64 cells = 0;
  for (const Bucket& bucket : buckets) {
    shaped_.push_back(std::make_unique<Shaped>(this, bucket, most_tokens));
    cells = std::max(cells, shaped_.back()->Cells());
  }
  cells_ = Buffer(ArrayBytes(cells, sizeof(kernels::Probability<float>)), Device{});
  optimizer_ = NewOptimizer(options, nnet.Format(), flow_, shaped_[0]->OwnPlan());
  // The workspace must have its full size before any step is recorded.
  for (const auto& shaped : shaped_) shaped->Step();
}

CtcStepRunner::~CtcStepRunner() = default;

void CtcStepRunner::Train(int32 bucket, std::span<const ClipToTrain> clips) {
  Shaped& shaped = *shaped_[bucket];
  shaped.Upload(clips);
  optimizer_->UploadRates();
  for (const ClipToTrain& clip : clips) outputs_ += clip.outputs;
  // The first step is unlike all others, and would not repay a recording.
  steps_ > 0 && !optimizer_->Waits() ? shaped.Step().Replay(steps_) : shaped.Step().Queue(steps_);
  ++steps_;
}

Objective CtcStepRunner::TakeTotals() {
  const Objective objective{-loss_sums_.Sum(), std::exchange(outputs_, 0)};
  loss_sums_.SetZero();
  if (!std::isfinite(objective.sum)) Fail<DivergenceError>("the objective is {}", objective.sum);
  return objective;
}

void CtcStepRunner::BeginMeasuring() {
  for (const auto& shaped : shaped_) shaped->DropStep();
  ZeroStatistics(flow_, shaped_[0]->OwnPlan());
}

void CtcStepRunner::Measure(int32 bucket, std::span<const ClipToTrain> clips) {
  shaped_[bucket]->Upload(clips);
  shaped_[bucket]->Measure();
}

void CtcStepRunner::Write(std::ostream& out) const {
  WriteBasicType(out, /*binary=*/true, steps_);
  optimizer_->Write(out);
}

void CtcStepRunner::Read(std::istream& in) {
  ReadBasicType(in, /*binary=*/true, &steps_);
  optimizer_->Read(in);
}

}  // namespace doppio::detail
