# Four units, so that they compile side by side.
doppio_add_layer(nnet-components JOINED
  components/affine-map.cc components/checks.cc components/component.cc components/config-line.cc
  components/kinds.cc
  components/nnet2/affine-components.cc components/nnet2/simple-components.cc
  components/nnet2/splice-component.cc
  components/nnet3/affine.cc components/nnet3/batch-norm.cc components/nnet3/convolution.cc
  components/nnet3/dropout.cc components/nnet3/fields.cc components/nnet3/simple.cc
  components/nnet3/statistics.cc
  optim/adamw.cc optim/fisher-estimate.cc optim/natural-gradient.cc optim/nnet2-optimizer.cc
  optim/online-preconditioner.cc optim/optimizer.cc optim/preconditioner.cc optim/schedule.cc
  optim/semi-orthogonal.cc optim/stored-estimate.cc)
doppio_add_layer(nnet-graph JOINED
  graph/computation.cc graph/descriptor.cc graph/flow.cc graph/fused-operations.cc graph/fusions.cc
  graph/node-graph.cc graph/operations.cc graph/padding.cc graph/plan.cc graph/values.cc
  model/acoustic-model.cc model/editing.cc model/inference.cc model/model-codecs.cc
  model/net-runner.cc model/nnet.cc model/nnet2-format.cc model/nnet3-format.cc
  model/transition-model.cc)
doppio_add_layer(nnet JOINED
  data/data-set.cc data/front-end.cc data/input-transform.cc data/shuffler.cc data/frames-on-disk.cc
  data/target-source.cc
  model/classifier.cc model/evaluation.cc model/scores.cc
  train/checkpoint.cc train/cluster.cc train/decoding-files.cc train/experiment-dir.cc
  train/frame-targets.cc train/frame-task.cc train/option-table.cc train/rank-trainer.cc
  train/recipe.cc train/report.cc
  train/settings.cc train/settings-migration.cc train/step-runner.cc train/trainer.cc
  train/training-inputs.cc train/training-step.cc)
target_link_libraries(doppio-nnet PRIVATE nlohmann_json::nlohmann_json)
doppio_add_layer(nnet-recognition JOINED
  ctc/augmentation.cc ctc/batcher.cc ctc/ctc-recipe.cc ctc/ctc-step-runner.cc ctc/ctc-task.cc
  ctc/speech-set.cc data/speech.cc
  decode/aligner.cc decode/alphabet.cc decode/arpa.cc decode/audio-inputs.cc decode/beam-search.cc
  decode/error-rate.cc decode/language-model.cc decode/lexicon.cc decode/ngrams.cc
  decode/piecewise-decoder.cc decode/recognizer.cc decode/speech-scorer.cc decode/transcriber.cc
  decode/transcript.cc)
target_link_libraries(doppio-nnet-recognition PRIVATE nlohmann_json::nlohmann_json)
