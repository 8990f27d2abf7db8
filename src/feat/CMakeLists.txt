doppio_add_layer(feat JOINED
  cmvn.cc context.cc corpus.cc extractor.cc feature-store.cc feature-stream.cc kaldi-features.cc
  kaldi-options.cc mel-banks.cc mel-program.cc mel-tables.cc whisper-mel.cc)
