/// What a training run is given: its data, its net and its schedule.
#pragma once

#include <filesystem>
#include <optional>

#include "doppio/base/types.h"
#include "doppio/io/pipes.h"
#include "doppio/nnet/data-source.h"

namespace doppio {

/// Whose mean and variance normalise the features of audio.
enum class Cmvn {
  kGlobal,   ///< those of all the training data, which the model keeps
  kSpeaker,  ///< each speaker's own, or with no utt2spk each utterance's
};

enum class OptimizerKind {
  kNaturalGradient,  ///< each component's own rule, as in Kaldi; for some that is plain SGD
  kAdamW,
};

enum class ObjectiveKind {
  kCrossEntropy,  ///< of a class for each frame
  kCtc,           ///< of a transcript for each utterance
};

/// CTC for a directory that has the file text, but neither utt2label nor a table of targets.
DOPPIO_API ObjectiveKind ObjectiveFor(const DataSource& source);

/// The defaults suit a small corpus with few classes. docs/training.md explains each.
struct DOPPIO_API TrainingOptions {
  /// The options of Kaldi's recipe for p-norm acoustic models. The caller adds the data.
  static TrainingOptions KaldiRecipe();

  /// The options for a recogniser, which docs/recognition.md explains. Its zeros for the layers,
  /// the epochs, the minibatch and the rate leave those to the amount of speech.
  static TrainingOptions CtcRecipe();

  /// Whether the net comes from a file.
  bool GivesNet() const { return !nnet_config.empty() || !init_model.empty(); }

  DataSource train;
  /// Scored after each epoch, if given. It has no effect on the model.
  DataSource valid;
  /// The number of classes that frame targets have. 0 takes it from the net, of the transition
  /// model, or of the targets.
  int32 num_classes = 0;
  /// For audio alone. By default kGlobal, unless a run from before this option is resumed.
  std::optional<Cmvn> cmvn;
  bool skip_bad_utterances = false;
  Pipes pipes = Pipes::kNone;

  // The net is that of one of these two files, or else is made from the options after them.
  std::filesystem::path nnet_config;  ///< as for Kaldi's nnet-init or nnet3-init
  std::filesystem::path init_model;   ///< a raw net, an acoustic model, or a run's folder
  int32 splice_width = 7;             ///< frames on each side
  int32 hidden_layers = 2;
  int32 pnorm_input_dim = 800;
  int32 pnorm_output_dim = 160;
  bool lda = false;             ///< decorrelate the spliced input
  float prior_scale_power = 0;  ///< the softmax's inputs are scaled by the priors to this power
  int32 add_layers_period = 0;  ///< iterations between new hidden layers; 0 starts with all

  int32 epochs = 10;           ///< while the learning rate falls geometrically
  int32 extra_epochs = 0;      ///< at the final rate
  int32 minibatch_size = 128;  ///< chunks, which for nnet2 are by default single frames
  /// The rate for each frame, which has the same effect with any number of ranks.
  float initial_learning_rate = 0.001F;
  std::optional<float> final_learning_rate;  ///< by default a tenth of the initial one
  /// What a rank trains on between changes of rate, averages over ranks, and checkpoints.
  int32 frames_per_iteration = 200000;
  int32 shuffle_buffer = 1 << 20;  ///< frames
  bool tf32 = false;
  uint64 srand = 0;

  int32 average_last = 1;       ///< iterations whose mean is the final model
  bool rescale_layers = false;  ///< to weights of size 1, where that changes no output
  /// Any Kaldi model file that starts with a transition model. It adds final.mdl to the results.
  std::filesystem::path transition_model;

  // These three may differ when a run is resumed.
  double checkpoint_seconds = 180;
  std::filesystem::path scratch_dir;  ///< by default the experiment's
  /// Moves an earlier model or checkpoint to a folder backup-N, and starts afresh.
  bool restart = false;

  /// By default 1 for nnet2, and for nnet3 up to 150, by the size of the data.
  std::optional<int32> frames_per_chunk;
  /// Only every so many frames of a chunk have an output. By default 1.
  std::optional<int32> frame_subsampling_factor;
  std::optional<OptimizerKind> optimizer;  ///< by default natural gradient
  /// The most for the norm of a step of nnet3's natural gradient; 0 is no limit. By default 2.
  std::optional<float> max_param_change;
  std::optional<float> weight_decay;  ///< of AdamW; by default 0.01

  std::optional<ObjectiveKind> objective;  ///< by default cross-entropy
  // These are for CTC alone. The first three shape its TDNN-F, along with hidden_layers.
  std::optional<int32> hidden_dim;
  std::optional<int32> bottleneck_dim;
  std::optional<float> dropout;
  /// Scales the random changes to the speech; by default 1, and 0 makes none.
  std::optional<float> augmentation;
};

}  // namespace doppio
