doppio_add_layer(cudamatrix
  batched-copy.cc cu-array.cc cu-block-matrix.cc cu-compressed-matrix.cc cu-device.cc cu-graph.cc
  cu-rand.cc cu-scalar.cc cu-stream.cc fall-back.cc pinned-matrix.cc)
