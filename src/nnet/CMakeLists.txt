doppio_add_layer(nnet JOINED
  components/affine-components.cc components/component.cc components/config-line.cc
  components/simple-components.cc components/splice-component.cc
  data/data-set.cc data/front-end.cc data/input-transform.cc data/shuffler.cc data/frames-on-disk.cc
  data/target-source.cc
  model/acoustic-model.cc model/classifier.cc model/computation.cc model/editing.cc
  model/evaluation.cc model/inference.cc model/model-codecs.cc model/nnet.cc model/scores.cc
  model/sliding-net.cc model/transition-model.cc
  optim/fisher-estimate.cc optim/online-preconditioner.cc optim/preconditioner.cc optim/schedule.cc
  optim/stored-estimate.cc
  train/checkpoint.cc train/cluster.cc train/experiment-dir.cc train/rank-trainer.cc train/option-table.cc train/recipe.cc
  train/report.cc train/settings.cc train/settings-migration.cc train/step-runner.cc train/trainer.cc train/training-inputs.cc)
target_link_libraries(doppio-nnet PRIVATE nlohmann_json::nlohmann_json)
