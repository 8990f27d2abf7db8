#include "nnet/train/recipe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/check.h"
#include "doppio/base/log.h"
#include "doppio/base/random.h"
#include "doppio/nnet/inference.h"
#include "nnet/components/nnet2/affine-components.h"
#include "nnet/components/nnet2/simple-components.h"
#include "nnet/data/input-transform.h"
#include "nnet/model/editing.h"
#include "nnet/model/net-parts.h"

namespace doppio {

TrainingOptions TrainingOptions::KaldiRecipe() {
  TrainingOptions options;
  options.splice_width = 4;
  options.hidden_layers = 3;
  options.pnorm_input_dim = 3000;
  options.pnorm_output_dim = 300;
  options.lda = true;
  options.prior_scale_power = -0.25F;
  options.add_layers_period = 2;
  options.epochs = 15;
  options.extra_epochs = 5;
  options.minibatch_size = 512;
  options.initial_learning_rate = 0.0025F;  // Kaldi's 0.04 is for the mean of 16 jobs.
  options.average_last = 20;
  options.rescale_layers = true;
  return options;
}

namespace detail {
namespace {

void AppendAffine(int32 dim, double weight_stddev, double bias_stddev, Nnet* nnet) {
  nnet->Append(fmt::format(
      "AffineComponentPreconditionedOnline alpha=4 num-samples-history=2000 update-period=4 "
      "rank-in=20 rank-out=80 max-change-per-sample=0.075 input-dim={} output-dim={} "
      "param-stddev={:g} bias-stddev={:g}",
      nnet->OutputDim(), dim, weight_stddev, bias_stddev));
}

void AppendHiddenLayer(const TrainingOptions& options, Nnet* nnet) {
  AppendAffine(options.pnorm_input_dim, 1 / std::sqrt(options.pnorm_input_dim), 0.5, nnet);
  nnet->Append(fmt::format("PnormComponent input-dim={} output-dim={} p=2", options.pnorm_input_dim,
                           options.pnorm_output_dim));
  nnet->Append(fmt::format("NormalizeComponent dim={}", options.pnorm_output_dim));
}

template <class Class, class Argument>
void AppendMade(const Argument& argument, Nnet* nnet) {
  NetParts::Edit(nnet,
                 [&](ComponentList& list) { list.push_back(std::make_unique<Class>(argument)); });
}

/// Smoothed priors to that power, with a mean of 1.
CuVector<float> PriorScales(std::vector<double> weights, int32 classes, float power) {
  weights.resize(classes);
  SubVector<double> scales(weights.data(), classes);
  scales.Add(0.01 * scales.Sum() / classes);
  scales.ApplyPow(power);
  scales.Scale(classes / scales.Sum());
  return CuVector<float>(scales);
}

}  // namespace

Nnet FirstNet(const TrainingOptions& options, const DataSet& data, int32 classes,
              const Cluster& cluster) {
  constexpr int64 kTransformFrames = 500000;
  const int32 width = options.splice_width;
  Nnet nnet;
  nnet.Append(fmt::format("SpliceComponent input-dim={0} left-context={1} right-context={1}",
                          data.dim, width));
  if (options.lda) {
    if (4 * classes < nnet.OutputDim() && cluster.Rank() == 0) {
      Warn(
          fmt::format("with {} classes the input transform shrinks all but {} of {} directions; "
                      "--lda=false may learn faster",
                      classes, classes - 1, nnet.OutputDim()));
    }
    const std::vector<int32> pieces =
        SamplePieces(data.on_disk, kTransformFrames / cluster.Size(), options.srand);
    AppendMade<FixedAffineComponent>(
        CuMatrix<float>(EstimateInputTransform(data.on_disk.Read(pieces, width, width),
                                               2 * width + 1, classes, cluster)),
        &nnet);
  }
  for (int32 i = options.add_layers_period > 0 ? 1 : options.hidden_layers; i > 0; --i) {
    AppendHiddenLayer(options, &nnet);
  }
  AppendAffine(classes, 0, 0, &nnet);
  if (options.prior_scale_power != 0) {
    AppendMade<FixedScaleComponent>(
        PriorScales(data.class_weights, classes, options.prior_scale_power), &nnet);
  }
  nnet.Append(fmt::format("SoftmaxComponent dim={}", classes));
  return nnet;
}

void AddHiddenLayer(const TrainingOptions& options, Nnet* nnet) {
  const int32 classes = nnet->OutputDim();
  ComponentList top;  // what follows the output layer, last first
  NetParts::Edit(nnet, [&](ComponentList& list) {
    for (; As<TrainableComponent>(list.back()) == nullptr; list.pop_back()) {
      top.push_back(std::move(list.back()));
    }
    list.pop_back();
  });
  AppendHiddenLayer(options, nnet);
  const double stddev = 0.1 / std::sqrt(nnet->OutputDim());
  AppendAffine(classes, stddev, stddev, nnet);
  NetParts::Edit(nnet, [&](ComponentList& list) {
    std::move(top.rbegin(), top.rend(), std::back_inserter(list));
  });
}

void RescaleLayers(Nnet* nnet) {
  const ComponentList& list = NetParts::All(*nnet);
  for (size_t i = 0; i + 2 < list.size(); ++i) {
    const auto* layer = As<TrainableComponent>(list[i]);
    if (layer == nullptr || list[i + 1]->Type() != PnormComponent::kType ||
        list[i + 2]->Type() != NormalizeComponent::kType) {
      continue;
    }
    CuSubMatrix<float> params = layer->Params();
    const float norm = params.FrobeniusNorm();
    if (norm > 0) params.Scale(std::sqrt(static_cast<float>(params.View().shape.Size())) / norm);
  }
}

ChunkShape ChooseChunks(const TrainingOptions& options, const Nnet& nnet, const DataSet& data) {
  const int32 stride = options.frame_subsampling_factor.value_or(1);
  const auto shape = [&](int64 frames) {
    return ChunkShape{static_cast<int32>(RoundUp(std::max<int64>(frames, 1), stride)), stride};
  };
  if (options.frames_per_chunk) return shape(*options.frames_per_chunk);
  if (nnet.Format() == NnetFormat::kNnet2) return shape(1);
  // A net that sees where its input ends must learn on the chunks that it will score.
  if (!NetParts::FlowOf(nnet).IsTimeInvariant()) {
    return shape(RoundUp(InferenceOptions().frames_per_chunk, std::lcm(stride, nnet.Modulus())));
  }
  // Long chunks spend less on context. But a small corpus needs enough steps in an epoch, a chunk
  // should fit in an utterance, and a minibatch in memory.
  constexpr int64 kLongest = 150, kLeastSteps = 100, kMostFramesInStep = 128 * kLongest;
  const int64 size = options.minibatch_size;
  return shape(std::min({kLongest, std::ranges::max(data.shard_frames) / (kLeastSteps * size),
                         data.frames / std::ssize(data.utterances) / 2, kMostFramesInStep / size}));
}

std::vector<int32> SamplePieces(const FramesOnDisk& on_disk, int64 frames, uint64 seed) {
  std::vector<int32> pieces =
      RandomPermutation(static_cast<int32>(on_disk.Pieces().size()), {seed, ~uint64{0}});
  size_t count = 0;
  while (count < pieces.size() && frames > 0) frames -= on_disk.Pieces()[pieces[count++]].frames;
  pieces.resize(count);
  std::ranges::sort(pieces);
  return pieces;
}

}  // namespace detail
}  // namespace doppio
