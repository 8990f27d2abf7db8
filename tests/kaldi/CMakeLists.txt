# A user's project, with an installed doppio and with conda-forge's Kaldi in KALDI_PREFIX.
cmake_minimum_required(VERSION 3.25)
project(beside-kaldi LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(doppio REQUIRED)

add_library(kaldi-base INTERFACE)
target_include_directories(kaldi-base INTERFACE ${KALDI_PREFIX}/include/kaldi ${KALDI_PREFIX}/include)
target_compile_definitions(kaldi-base INTERFACE OPENFST_VER=10804)
target_link_directories(kaldi-base INTERFACE ${KALDI_PREFIX}/lib)  # For its newer libstdc++ too.
target_link_libraries(kaldi-base INTERFACE -lkaldi-base)

foreach(program numbers helpers)
  add_executable(${program}-doppio ${program}.cc)
  target_link_libraries(${program}-doppio PRIVATE doppio::kaldi)
  add_executable(${program}-kaldi ${program}.cc)
  target_compile_definitions(${program}-kaldi PRIVATE HAVE_CLAPACK)
  target_link_libraries(${program}-kaldi PRIVATE kaldi-util kaldi-matrix kaldi-base)
endforeach()

add_executable(normalize-feats ../../examples/kaldi-style/normalize-feats.cc)
target_link_libraries(normalize-feats PRIVATE doppio::kaldi)

# Kaldi comes first here, and doppio's paths must still win.
add_executable(inside inside.cc)
target_link_libraries(inside PRIVATE kaldi-base doppio::kaldi-matrix)
if(CUDAToolkit_FOUND)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  get_target_property(CMAKE_CUDA_ARCHITECTURES doppio::doppio DOPPIO_CUDA_ARCHITECTURES)
  enable_language(CUDA)
  add_library(kernel OBJECT kernel.cu)
  get_target_property(paths doppio::kaldi-matrix INTERFACE_INCLUDE_DIRECTORIES)
  get_target_property(root doppio::doppio INTERFACE_INCLUDE_DIRECTORIES)
  target_include_directories(kernel PRIVATE ${paths} ${root})
  set_target_properties(kernel PROPERTIES CUDA_STANDARD 14)
  target_compile_options(kernel PRIVATE -std=c++14 --default-stream=per-thread)
  target_link_libraries(inside PRIVATE kernel)
endif()
