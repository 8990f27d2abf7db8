# The speed tests use the table too.
add_library(doppio-table STATIC
  table/matrix-cases.cc table/op-case.cc table/structured-cases.cc table/vector-cases.cc)
target_include_directories(doppio-table PUBLIC .)
target_link_libraries(doppio-table PUBLIC doppio-private)
target_compile_options(doppio-table PRIVATE -O1)

add_library(doppio-testing STATIC support/main.cc support/testing.cc)
target_include_directories(doppio-testing PUBLIC .)
target_compile_definitions(doppio-testing PUBLIC
  DOPPIO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(doppio-testing PUBLIC doppio-private GTest::gmock PkgConfig::sndfile)
# Tests take longer to optimise than to run.
target_compile_options(doppio-testing PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-O1>)
if(DOPPIO_UNITY)
  target_precompile_headers(doppio-testing PRIVATE
    ${PROJECT_SOURCE_DIR}/cmake/common-headers.h <gmock/gmock.h>)
endif()

# Gives CTest the entries of LAYER-test.
function(doppio_register_tests layer has_gpu_tests)
  set(left_out *Gpu*)
  if(DOPPIO_SANITIZE)
    # Under a sanitizer, each training on that corpus takes tens of minutes.
    string(APPEND left_out :SpokenDigits*)
  endif()
  add_test(NAME ${layer} COMMAND ${layer}-test --gtest_brief=1 --gtest_filter=-${left_out})
  set_tests_properties(${layer} PROPERTIES SKIP_RETURN_CODE 77)
  if(has_gpu_tests)
    add_test(NAME ${layer}-gpu COMMAND ${layer}-test --gtest_brief=1 --gtest_filter=*Gpu*)
    set_tests_properties(${layer}-gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
  endif()
endfunction()

# Builds LAYER-test from the files LAYER/NAME-test.cc.
#   GPU     The tests with "Gpu" in their names are a CTest entry of their own, so that skipping them
#           shows. That entry runs alone, because some tests fill the GPU's memory.
#   SHARED  Links the library that users get, which shows that it exports the calls under test.
function(doppio_add_tests layer)
  cmake_parse_arguments(PARSE_ARGV 1 arg "GPU;SHARED" "" "")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS REPLACE ".+" "${layer}/\\0-test.cc" OUTPUT_VARIABLE sources)
  add_executable(${layer}-test ${sources})
  doppio_join_sources(${layer}-test)
  target_link_libraries(${layer}-test PRIVATE
    doppio-testing $<IF:$<BOOL:${arg_SHARED}>,doppio,doppio-static>)
  if(DOPPIO_UNITY)
    # As position-independent as the library whose precompiled header it uses.
    target_compile_options(${layer}-test PRIVATE -fPIC)
    target_precompile_headers(${layer}-test REUSE_FROM doppio-testing)
  endif()
  doppio_register_tests(${layer} ${arg_GPU})
endfunction()

doppio_add_tests(base SHARED check io-funcs log random)
doppio_add_tests(runtime GPU control-groups memory threads)
doppio_add_tests(kernels GPU blas overlap plan product split-plan)
if(DOPPIO_HAVE_CUDA)
  target_sources(kernels-test PRIVATE kernels/split-gemm-test.cc)
endif()
doppio_add_tests(matrix GPU SHARED aliasing calls cholesky ctc derivative exp extremes host
  long-rows owners rows-and-files serialize solvers table training transforms)
target_link_libraries(matrix-test PRIVATE doppio-table)
doppio_add_tests(cudamatrix GPU SHARED containers cu-array cu-device cu-graph cu-scalar
  cu-stream promises)
if(DOPPIO_HAVE_CUDA)
  # For streams and a profiler of the tests' own.
  target_link_libraries(cudamatrix-test PRIVATE CUDA::cudart_static)
  add_library(range-printer MODULE cudamatrix/range-printer.cc)
  target_include_directories(range-printer SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(cudamatrix-test PRIVATE DOPPIO_RANGE_PRINTER="$<TARGET_FILE_NAME:range-printer>")
  set_target_properties(range-printer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  target_compile_options(range-printer PRIVATE -fvisibility=default)
  add_dependencies(cudamatrix-test range-printer)
endif()

# It is built as a user's program is, so it has no precompiled header.
add_executable(fused-test fused/without-nvcc-test.cc)
doppio_fused_sources(fused-test fused/fused-test.cc)
target_link_libraries(fused-test PRIVATE doppio-testing)
set_source_files_properties(fused/without-nvcc-test.cc PROPERTIES
  COMPILE_OPTIONS "${DOPPIO_VECTOR_FLAGS}")
find_package(Eigen3 QUIET)
if(Eigen3_FOUND)
  target_sources(fused-test PRIVATE fused/eigen-test.cc)
  target_link_libraries(fused-test PRIVATE Eigen3::Eigen)
endif()
doppio_register_tests(fused ON)
add_test(NAME fused-baseline COMMAND fused-test --gtest_brief=1 --gtest_filter=-*Gpu*)
set_tests_properties(fused-baseline PROPERTIES ENVIRONMENT DOPPIO_ISA=baseline)
add_test(NAME fused-errors COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fused/check-errors
  ${CMAKE_CXX_COMPILER} $<$<BOOL:${DOPPIO_HAVE_CUDA}>:${CMAKE_CUDA_COMPILER}> COMMAND_EXPAND_LISTS)

doppio_add_tests(io audio audio-formats data-dir numpy-array parse-options plot processes table
  text-file)
doppio_add_tests(compat GPU SHARED names streams tables)
target_include_directories(compat-test PRIVATE
  $<TARGET_PROPERTY:doppio-kaldi,INTERFACE_INCLUDE_DIRECTORIES>)
doppio_add_tests(feat GPU kaldi-features utterances whisper-mel)
target_link_libraries(feat-test PRIVATE nlohmann_json::nlohmann_json)
doppio_add_tests(metrics GPU operations pair-lists scores visqol)
target_link_libraries(metrics-test PRIVATE nlohmann_json::nlohmann_json)
doppio_add_tests(similarity GPU files sentences sequences)
target_link_libraries(similarity-test PRIVATE PkgConfig::minizip)
doppio_add_tests(nnet GPU ctc-training data decode gradient nnet nnet3 nnet3-training
  online-preconditioner recipe step-runner trainer)
target_link_libraries(nnet-test PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
add_library(doppio-fuzz-targets STATIC fuzz/targets.cc)
target_include_directories(doppio-fuzz-targets PUBLIC .)
target_link_libraries(doppio-fuzz-targets PUBLIC doppio-private doppio-static nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_options(doppio-fuzz-targets PRIVATE -O1)
doppio_add_tests(fuzz corpus)
target_link_libraries(fuzz-test PRIVATE doppio-fuzz-targets)
if(DOPPIO_SANITIZE STREQUAL address)
  add_executable(fuzzer fuzz/main.cc)
  target_link_libraries(fuzzer PRIVATE doppio-fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
doppio_add_tests(tools GPU devices doppio kaldi kept-files limits nnet nnet3 ordinary-files recognition
  saved-text score similarity stored train visqol writing)
target_link_libraries(tools-test PRIVATE nlohmann_json::nlohmann_json PkgConfig::minizip)
if(MPI_CXX_FOUND)
  target_compile_definitions(tools-test PRIVATE DOPPIO_HAVE_MPI=1)
endif()
add_library(mishap MODULE tools/mishap.cc)
set_target_properties(mishap PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# It is loaded into other programs too, which have no sanitizer.
target_compile_options(mishap PRIVATE -U_FORTIFY_SOURCE -fno-sanitize=all -fvisibility=default)
add_dependencies(tools-test doppio-command mishap)

if(DOPPIO_PYTHON)
  set(pytest ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME python COMMAND ${pytest} -m "not gpu and not heavy")
  add_test(NAME python-gpu COMMAND ${pytest} -m gpu)
  set_tests_properties(python python-gpu PROPERTIES ENVIRONMENT_MODIFICATION
    "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
  set_tests_properties(python-gpu PROPERTIES SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped")
endif()

add_test(NAME install COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-install find-package)
add_test(NAME kaldi COMMAND ${PROJECT_SOURCE_DIR}/scripts/check-kaldi)
set_tests_properties(install kaldi PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT "CMAKE_GENERATOR=${CMAKE_GENERATOR};DOPPIO_BUILD_DIR=${PROJECT_BINARY_DIR}")
if(TARGET doppio-engines-avx2)
  add_test(NAME linkage COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/check-linkage ${CMAKE_NM}
    $<TARGET_OBJECTS:doppio-engines-avx2> $<TARGET_OBJECTS:doppio-engines-avx512>
    COMMAND_EXPAND_LISTS)
endif()
