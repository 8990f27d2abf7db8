# Sources include each other as users do, as "doppio/layer/file.h".
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/include/doppio SYMBOLIC)

add_library(doppio-objects OBJECT
  base/io-funcs.cc
  base/log-line.cc
  base/log.cc
  base/rand.cc
  base/random.cc
  base/scalar-math.cc
  base/text.cc
  base/version.cc
  runtime/block-cache.cc
  runtime/bulk-copier.cc
  runtime/control-groups.cc
  runtime/growing-array.cc
  runtime/interrupt.cc
  runtime/isa.cc
  runtime/launcher.cc
  runtime/memory.cc
  runtime/operand-watch.cc
  runtime/room.cc
  runtime/recording.cc
  runtime/space.cc
  runtime/threads.cc
  kernels/cpu/gemm.cc
  kernels/cpu/lapack.cc
  kernels/cpu/serial-blas.cc
  kernels/cpu/sort.cc
  kernels/cuda/plan.cc
  kernels/overlap.cc
  matrix/cholesky.cc
  matrix/compressed-matrix.cc
  matrix/copy.cc
  matrix/cu-math.cc
  matrix/decompositions.cc
  matrix/elementwise.cc
  matrix/fill.cc
  matrix/gather.cc
  matrix/general-matrix.cc
  matrix/groups.cc
  matrix/listed-elements.cc
  matrix/lstm.cc
  matrix/matrix-common.cc
  matrix/matrix.cc
  matrix/normalize.cc
  matrix/packed-ops.cc
  matrix/products.cc
  matrix/scalar-reductions.cc
  matrix/serialize.cc
  matrix/softmax.cc
  matrix/sp-matrix.cc
  matrix/sparse-matrix.cc
  matrix/sparse-ops.cc
  matrix/sparse-products.cc
  matrix/sparse-vector.cc
  matrix/triangles.cc
  matrix/vector-elementwise.cc
  matrix/vector-reductions.cc
  matrix/vector.cc
  matrix/views.cc
  cudamatrix/cu-array.cc
  cudamatrix/cu-block-matrix.cc
  cudamatrix/cu-compressed-matrix.cc
  cudamatrix/cu-device.cc
  cudamatrix/cu-graph.cc
  cudamatrix/cu-rand.cc
  cudamatrix/cu-scalar.cc
  cudamatrix/cu-stream.cc
  cudamatrix/pinned-matrix.cc
  io/appended-file.cc
  io/audio.cc
  io/audio-bytes.cc
  io/audio-decoder.cc
  io/child.cc
  io/containers.cc
  io/data-dir.cc
  io/delimited.cc
  io/download.cc
  io/file-format.cc
  io/files.cc
  io/flac-decoder.cc
  io/foreign-features.cc
  io/gunzip.cc
  io/input.cc
  io/keyed-file.cc
  io/mpeg-decoder.cc
  io/npy.cc
  io/npz.cc
  io/output.cc
  io/output-guard.cc
  io/parse-options.cc
  io/picture.cc
  io/resample.cc
  io/scratch-file.cc
  io/script.cc
  io/segments.cc
  io/sinc-resample.cc
  io/sndfile-decoder.cc
  io/specifiers.cc
  io/table-codecs.cc
  io/table-index.cc
  io/table-sink.cc
  io/table-source.cc
  io/text-file.cc
  io/tflite.cc
  io/wav-header.cc
  feat/cmvn.cc
  feat/context.cc
  feat/corpus.cc
  feat/extractor.cc
  feat/feature-stream.cc
  feat/kaldi-features.cc
  feat/kaldi-options.cc
  feat/mel-banks.cc
  feat/mel-program.cc
  feat/mel-tables.cc
  feat/whisper-mel.cc
  metrics/alignment.cc
  metrics/gammatone.cc
  metrics/lattice.cc
  metrics/mappers.cc
  metrics/model-files.cc
  metrics/nsim.cc
  metrics/pair-lists.cc
  metrics/patches.cc
  metrics/pooling.cc
  metrics/results-file.cc
  metrics/row-origins.cc
  metrics/summary.cc
  metrics/svr.cc
  metrics/visqol.cc
  metrics/visqol-files.cc
  metrics/visqol-group.cc
  metrics/visqol-plot.cc
  metrics/visqol-report.cc
  metrics/visqol-scope.cc
  similarity/clusters.cc
  similarity/distance-files.cc
  similarity/distance-formats.cc
  similarity/distinct.cc
  similarity/hit-collector.cc
  similarity/key-plan.cc
  similarity/nearest-sentences.cc
  similarity/packed-bits.cc
  similarity/raw-text.cc
  similarity/repeats.cc
  similarity/searcher.cc
  similarity/sentence-bands.cc
  similarity/sentence-files.cc
  similarity/sentence-scores.cc
  similarity/sentence-similarity.cc
  similarity/sentences.cc
  similarity/sequence-distance.cc
  similarity/sequence-files.cc
  similarity/sequence-list.cc
  similarity/sparse-arrays.cc
  similarity/tcrdist-costs.cc
  similarity/tokenizer.cc
  similarity/word-files.cc
  nnet/acoustic-model.cc
  nnet/affine-components.cc
  nnet/checkpoint.cc
  nnet/classifier.cc
  nnet/cluster.cc
  nnet/component.cc
  nnet/computation.cc
  nnet/config-line.cc
  nnet/data-set.cc
  nnet/editing.cc
  nnet/evaluation.cc
  nnet/experiment-dir.cc
  nnet/fisher-estimate.cc
  nnet/front-end.cc
  nnet/inference.cc
  nnet/input-transform.cc
  nnet/learner.cc
  nnet/model-codecs.cc
  nnet/nnet.cc
  nnet/online-preconditioner.cc
  nnet/preconditioner.cc
  nnet/recipe.cc
  nnet/report.cc
  nnet/schedule.cc
  nnet/scores.cc
  nnet/settings.cc
  nnet/shuffler.cc
  nnet/simple-components.cc
  nnet/sliding-net.cc
  nnet/splice-component.cc
  nnet/spool.cc
  nnet/stepper.cc
  nnet/target-source.cc
  nnet/trainer.cc
  nnet/training-inputs.cc
  nnet/transition-model.cc)

# These include no CUDA, Eigen, BLAS or fmt header, and compile as C++17.
set(DOPPIO_PUBLIC_HEADERS
  base/error.h base/io-funcs.h base/log.h base/log-line.h base/options-itf.h base/rand.h
  base/random.h base/scalar-math.h base/timer.h base/types.h base/version.h
  runtime/handles.h runtime/memory.h runtime/space.h runtime/threads.h
  kernels/sparse-view.h kernels/view.h
  matrix/compressed-matrix.h matrix/cu-math.h matrix/functions.h matrix/general-matrix.h
  matrix/host-functions.h matrix/matrix.h matrix/matrix-common.h matrix/matrix-lib.h
  matrix/matrix-ops.h matrix/owners.h matrix/packed-matrix.h matrix/packed-ops.h
  matrix/sparse-matrix.h matrix/sparse-ops.h matrix/sparse-vector.h matrix/vector.h
  matrix/vector-ops.h
  cudamatrix/cu-array.h cudamatrix/cu-block-matrix.h cudamatrix/cu-compressed-matrix.h
  cudamatrix/cu-device.h cudamatrix/cu-graph.h cudamatrix/cu-matrix.h cudamatrix/cu-matrix-lib.h
  cudamatrix/cu-packed-matrix.h cudamatrix/cu-rand.h cudamatrix/cu-scalar.h
  cudamatrix/cu-sparse-matrix.h cudamatrix/cu-stream.h cudamatrix/cu-value.h cudamatrix/cu-vector.h
  cudamatrix/pinned-matrix.h
  io/audio.h io/parse-options.h io/pipes.h io/resample.h io/table.h
  feat/cmvn.h feat/context.h feat/extractor.h feat/feature-stream.h feat/kaldi-features.h
  feat/kaldi-options.h feat/whisper-mel.h
  metrics/gammatone.h metrics/nsim.h metrics/visqol.h metrics/visqol-files.h
  similarity/distance-files.h similarity/packed-bits.h similarity/sentence-files.h
  similarity/sentence-scores.h similarity/sentence-similarity.h similarity/sentences.h
  similarity/sequence-distance.h similarity/sequence-files.h similarity/sequence-list.h
  nnet/acoustic-model.h nnet/classifier.h nnet/cluster.h nnet/data-source.h nnet/evaluation.h
  nnet/inference.h nnet/nnet.h nnet/online-preconditioner.h nnet/trainer.h
  nnet/training-options.h nnet/transition-model.h)
set(DOPPIO_PUBLIC_HEADERS ${DOPPIO_PUBLIC_HEADERS} PARENT_SCOPE)

# These layers compile as one unit each, since their files spend most of their time on the same
# headers. The matrix layers cannot: their files instantiate the same classes, a part each.
get_target_property(sources doppio-objects SOURCES)
foreach(source IN LISTS sources)
  if(source MATCHES "^(io|feat|metrics|similarity|nnet)/")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
  endif()
endforeach()
# GCC takes the files of such a unit for headers.
target_compile_options(doppio-objects PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)

set_target_properties(doppio-objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_include_directories(doppio-objects PRIVATE ${PROJECT_BINARY_DIR}/include)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # GCC 12 may spill to MMX registers and not reset them, which ruins the caller's long doubles.
  set(engine_flags -mno-mmx)
  set(have_avx ${DOPPIO_VECTOR_ENGINES})
endif()
set(features DOPPIO_HAVE_CUDA=$<BOOL:${DOPPIO_HAVE_CUDA}> DOPPIO_HAVE_AVX=$<BOOL:${have_avx}>)
target_compile_definitions(doppio-objects PRIVATE ${features} EIGEN_DONT_PARALLELIZE EIGEN_MPL2_ONLY)
set_source_files_properties(base/version.cc PROPERTIES
  COMPILE_DEFINITIONS DOPPIO_VERSION="${PROJECT_VERSION}")
# These round one operation at a time, whatever the processor.
target_compile_options(doppio-objects PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
set_source_files_properties(kernels/cpu/signal-engines.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
set_source_files_properties(kernels/cpu/product-engine.cc PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(kernels/cuda/signal-kernels.cu PROPERTIES COMPILE_OPTIONS --fmad=false)
target_precompile_headers(doppio-objects PRIVATE
  $<$<COMPILE_LANGUAGE:CXX>:${PROJECT_SOURCE_DIR}/cmake/common-headers.h>)
target_link_libraries(doppio-objects PRIVATE
  doppio-warnings Eigen3::Eigen fmt::fmt nlohmann_json::nlohmann_json
  OpenMP::OpenMP_CXX PkgConfig::flac PkgConfig::md PkgConfig::minizip PkgConfig::mpg123
  PkgConfig::ogg PkgConfig::sndfile PkgConfig::soxr PkgConfig::utf8proc PNG::PNG Threads::Threads
  ZLIB::ZLIB ${CMAKE_DL_LIBS})
target_include_directories(doppio-objects SYSTEM PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:${openblas_INCLUDE_DIRS}>")
if(DOPPIO_SANITIZE STREQUAL address)
  target_compile_options(doppio-objects PRIVATE -fsanitize=fuzzer-no-link)  # The engines parse nothing.
endif()
list(GET openblas_LINK_LIBRARIES 0 blas_library)
set_source_files_properties(kernels/cpu/serial-blas.cc PROPERTIES
  COMPILE_DEFINITIONS DOPPIO_BLAS_LIBRARY="${blas_library}")

# The same code is linked twice. Users get the public API alone; our own programs, which may include
# any header, get a library that exports everything and serves one version.
add_library(doppio SHARED)
add_library(doppio::doppio ALIAS doppio)
add_library(doppio-internal SHARED EXCLUDE_FROM_ALL)
foreach(library doppio doppio-internal)
  target_include_directories(${library} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:doppio-objects>)
  # A use of an engine that kernel-list.h lacks must fail here, not in a user's program. But a
  # sanitizer's functions come from the program.
  if(NOT DOPPIO_SANITIZE)
    target_link_options(${library} PRIVATE LINKER:--no-undefined)
  endif()
endforeach()
set_target_properties(doppio PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})
target_compile_features(doppio INTERFACE cxx_std_17)
doppio_export_api(doppio ${DOPPIO_PUBLIC_HEADERS})
set_target_properties(doppio-internal PROPERTIES OUTPUT_NAME doppio-internal-${PROJECT_VERSION})
target_link_libraries(doppio-internal INTERFACE fmt::fmt)
# It exports everything, so the loader would look up each of its own functions at every start.
target_link_options(doppio-internal PRIVATE LINKER:-Bsymbolic-functions)
target_compile_definitions(doppio-internal INTERFACE ${features})

# Kaldi's include paths and namespace.
add_library(doppio-kaldi INTERFACE)
add_library(doppio::kaldi ALIAS doppio-kaldi)
set_target_properties(doppio-kaldi PROPERTIES EXPORT_NAME kaldi)
target_include_directories(doppio-kaldi INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/compat>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/doppio/compat>)
target_link_libraries(doppio-kaldi INTERFACE doppio)
if(DOPPIO_HAVE_CUDA)
  target_compile_definitions(doppio-kaldi INTERFACE HAVE_CUDA=1)
endif()

# The CPU engines, once for each instruction set. Where there are several they are always optimised:
# an inline function left out of line could be linked into code meant for a lesser processor.
function(doppio_add_engines name isa)
  add_library(doppio-engines-${name} OBJECT
    kernels/cpu/engines.cc kernels/cpu/mel-engine.cc kernels/cpu/product-engine.cc
    kernels/cpu/signal-engines.cc kernels/cpu/similarity-engines.cc kernels/cpu/training-engines.cc)
  target_include_directories(doppio-engines-${name} PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_compile_definitions(doppio-engines-${name} PRIVATE ${features} DOPPIO_TARGET_ISA=${isa})
  target_compile_options(doppio-engines-${name} PRIVATE
    -fopenmp-simd -fno-math-errno -fno-trapping-math ${engine_flags} ${ARGN}
    $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)  # It warns of each loop that it cannot vectorise.
  target_link_libraries(doppio-engines-${name} PRIVATE doppio-warnings)
  target_sources(doppio-objects INTERFACE $<TARGET_OBJECTS:doppio-engines-${name}>)
endfunction()

if(have_avx)
  doppio_add_engines(baseline kBaseline -O3)
  doppio_add_engines(avx2 kAvx2 -O3 -mavx2 -mfma)
  doppio_add_engines(avx512 kAvx512
    -O3 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mprefer-vector-width=512)
else()
  doppio_add_engines(baseline kBaseline)
endif()

if(DOPPIO_HAVE_CUDA)
  target_sources(doppio-objects PRIVATE
    runtime/cuda/context.cc
    runtime/cuda/empty-kernel.cu
    runtime/cuda/graph.cc
    runtime/cuda/library.cc
    runtime/cuda/memory.cc
    runtime/cuda/stream.cc
    runtime/cuda/trace.cc
    runtime/cuda/workspace.cc
    kernels/cuda/gemm.cc
    kernels/cuda/map-kernels.cu
    kernels/cuda/mel-kernels.cu
    kernels/cuda/other-kernels.cu
    kernels/cuda/reduce-kernels.cu
    kernels/cuda/row-kernels.cu
    kernels/cuda/signal-kernels.cu
    kernels/cuda/similarity-kernels.cu
    kernels/cuda/small-gemm.cu
    kernels/cuda/sort.cu
    kernels/cuda/training-kernels.cu
    kernels/cuda/triangular.cc)
  # CMake 3.25.0 and 3.25.1 do not know that nvcc has C++20.
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  endif()
  set_target_properties(doppio-objects PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
  target_include_directories(doppio-objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_source_files_properties(runtime/cuda/library.cc PROPERTIES
    COMPILE_DEFINITIONS DOPPIO_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
else()
  target_sources(doppio-objects PRIVATE runtime/gpu-absent.cc)
endif()

# FFmpeg is not linked: the first file that needs it loads it.
if(avformat_FOUND)
  target_sources(doppio-objects PRIVATE io/ffmpeg-decoder.cc)
  set_source_files_properties(io/ffmpeg-decoder.cc PROPERTIES
    INCLUDE_DIRECTORIES "${avformat_INCLUDE_DIRS}")
else()
  target_sources(doppio-objects PRIVATE io/ffmpeg-absent.cc)
endif()

if(DOPPIO_HAVE_CUDA AND DOPPIO_NCCL_INCLUDE_DIR)
  target_sources(doppio-objects PRIVATE runtime/cuda/nccl.cc)
  set_source_files_properties(runtime/cuda/nccl.cc PROPERTIES
    INCLUDE_DIRECTORIES ${DOPPIO_NCCL_INCLUDE_DIR})
else()
  target_sources(doppio-objects PRIVATE runtime/nccl-absent.cc)
endif()

# The library loads this from its own folder, and only under a launcher.
if(MPI_CXX_FOUND)
  add_library(doppio-mpi MODULE runtime/mpi-transport.cc)
  target_include_directories(doppio-mpi PRIVATE ${PROJECT_BINARY_DIR}/include)
  target_link_libraries(doppio-mpi PRIVATE doppio-warnings MPI::MPI_CXX)
  add_dependencies(doppio doppio-mpi)
  add_dependencies(doppio-internal doppio-mpi)
endif()
