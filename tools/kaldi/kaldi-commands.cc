#include "kaldi/kaldi-commands.h"

namespace doppio::tools {
namespace {

constexpr KaldiCommand kKaldiCommands[] = {
    {"compute-fbank-feats", "Compute filterbank features from audio",
     "WAV-RSPECIFIER FEATS-WSPECIFIER", "--num-mel-bins=80 scp:wav.scp ark,scp:feats.ark,feats.scp",
     2, 2, ComputeFbankFeats},
    {"compute-mfcc-feats", "Compute MFCCs from audio", "WAV-RSPECIFIER FEATS-WSPECIFIER",
     "--config=mfcc.conf scp:wav.scp ark:feats.ark", 2, 2, ComputeMfccFeats},
    {"compute-cmvn-stats", "Sum features for each utterance or speaker, or into one file",
     "FEATS-RSPECIFIER (STATS-WSPECIFIER | STATS-FILE)",
     "--spk2utt=ark:spk2utt scp:feats.scp ark:cmvn.ark", 2, 2, ComputeCmvnStats},
    {"apply-cmvn", "Normalise the mean, and optionally the variance, of features",
     "(STATS-RSPECIFIER | STATS-FILE) FEATS-RSPECIFIER FEATS-WSPECIFIER",
     "--utt2spk=ark:utt2spk ark:cmvn.ark scp:feats.scp ark:-", 3, 3, ApplyCmvnToFeats, 2},
    {"add-deltas", "Append the slopes of features over time", "FEATS-RSPECIFIER FEATS-WSPECIFIER",
     "scp:feats.scp ark:-", 2, 2, AddDeltas, 1},
    {"splice-feats", "Put the frames around each one side by side",
     "FEATS-RSPECIFIER FEATS-WSPECIFIER", "--left-context=3 --right-context=3 scp:feats.scp ark:-",
     2, 2, SpliceFeats, 1},
    {"extract-segments", "Cut utterances out of recordings",
     "WAV-RSPECIFIER SEGMENTS-FILE WAV-WSPECIFIER", "scp:wav.scp segments ark:-", 3, 3,
     ExtractSegments},
    {"wav-to-duration", "Write the length of each recording in seconds",
     "WAV-RSPECIFIER DURATION-WSPECIFIER", "scp:wav.scp ark,t:utt2dur", 2, 2, WavToDuration},
    {"copy-feats", "Copy features, to change their form or compress them",
     "(RSPECIFIER WSPECIFIER | IN-FILE OUT-FILE)", "scp:feats.scp ark,t:-", 2, 2, CopyFeats, 1},
    {"copy-matrix", "Copy matrices, optionally through a function",
     "(RSPECIFIER WSPECIFIER | IN-FILE OUT-FILE)", "--binary=false lda.mat -", 2, 2, CopyMatrix, 1},
    {"copy-vector", "Copy vectors, optionally scaled or resized",
     "(RSPECIFIER WSPECIFIER | IN-FILE OUT-FILE)", "scp:ivectors.scp ark,t:-", 2, 2, CopyVector, 1},
    {"copy-int-vector", "Copy vectors of integers, such as alignments",
     "(RSPECIFIER WSPECIFIER | IN-FILE OUT-FILE)", "'ark:gunzip -c ali.gz |' ark,t:-", 2, 2,
     CopyIntVector, 1},
    {"copy-post", "Copy posteriors, optionally scaled", "RSPECIFIER WSPECIFIER",
     "ark:post.ark ark,t:-", 2, 2, CopyPost, 1},
    {"feat-to-dim", "Write the width of each matrix, or of the first",
     "FEATS-RSPECIFIER (WSPECIFIER | OUT-FILE)", "scp:feats.scp -", 2, 2, FeatToDim},
    {"feat-to-len", "Write the frames of each matrix, or print their total",
     "FEATS-RSPECIFIER [WSPECIFIER]", "scp:feats.scp ark,t:utt2num_frames", 1, 2, FeatToLen},
    {"nnet-init", "Make a net from a config", "CONFIG RAW-NET", "--srand=1 nnet.config 0.raw", 2, 2,
     NnetInit},
    {"raw-nnet-copy", "Copy a net, to change its form or cut it short", "RAW-NET-IN RAW-NET-OUT",
     "--binary=false final.raw -", 2, 2, RawNnetCopy, 1},
    {"raw-nnet-info", "Describe a net", "RAW-NET", "final.raw", 1, 1, RawNnetInfo},
    {"nnet-to-raw-nnet", "Take the net out of an acoustic model", "MODEL RAW-NET",
     "final.mdl final.raw", 2, 2, NnetToRawNnet},
    {"nnet-am-copy", "Copy an acoustic model, to change its form or its net", "MODEL-IN MODEL-OUT",
     "--remove-dropout final.mdl plain.mdl", 2, 2, NnetAmCopy, 1},
    {"nnet-am-info", "Describe an acoustic model", "MODEL", "final.mdl", 1, 1, NnetAmInfo},
    {"nnet-compute", "Run a net on features", "RAW-NET FEATS-RSPECIFIER WSPECIFIER",
     "--use-gpu=yes --apply-log final.raw scp:feats.scp ark:-", 3, 3, NnetCompute},
    {"nnet-am-compute", "Run an acoustic model's net on features",
     "MODEL FEATS-RSPECIFIER WSPECIFIER",
     "--divide-by-priors --apply-log final.mdl scp:feats.scp ark:-", 3, 3, NnetAmCompute},
};

}  // namespace

std::span<const KaldiCommand> KaldiCommands() { return kKaldiCommands; }

}  // namespace doppio::tools
