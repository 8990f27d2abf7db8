doppio_add_layer(matrix
  matrix-common.cc
  dense/copy.cc dense/ctc.cc dense/cu-math.cc dense/elementwise.cc dense/fill.cc dense/gather.cc
  dense/groups.cc
  dense/listed-elements.cc dense/lstm.cc dense/matrix.cc dense/normalize.cc dense/products.cc
  dense/scalar-reductions.cc dense/softmax.cc dense/vector-elementwise.cc dense/vector-reductions.cc
  dense/vector.cc dense/views.cc
  linalg/cholesky.cc linalg/decompositions.cc linalg/fft.cc linalg/lbfgs.cc linalg/solvers.cc
  packed/packed-ops.cc packed/sp-matrix.cc packed/triangles.cc
  sparse/sparse-matrix.cc sparse/sparse-ops.cc sparse/sparse-products.cc sparse/sparse-vector.cc
  storage/compressed-matrix.cc storage/foreign-formats.cc storage/general-matrix.cc
  storage/serialize.cc)
