doppio_add_layer(similarity JOINED
  sentences/nearest-sentences.cc sentences/raw-text.cc sentences/sentence-bands.cc
  sentences/sentence-files.cc sentences/sentence-scores.cc sentences/sentence-similarity.cc
  sentences/sentences.cc sentences/tokenizer.cc sentences/word-files.cc
  sequences/clusters.cc sequences/distance-files.cc sequences/distance-formats.cc
  sequences/distinct.cc sequences/hit-collector.cc sequences/group-plan.cc
  sequences/alignments.cc sequences/segment-plan.cc sequences/packed-bits.cc
  sequences/repeats.cc sequences/searcher.cc sequences/sequence-distance.cc
  sequences/sequence-files.cc sequences/sequence-list.cc sequences/sparse-arrays.cc
  sequences/tcrdist-costs.cc)
