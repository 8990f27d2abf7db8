# Sets DOPPIO_HAVE_CUDA, and turns CUDA on if it is wanted and nvcc is found.

set(DOPPIO_HAVE_CUDA OFF)
if(DOPPIO_CUDA)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
    PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(NOT DOPPIO_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "doppio: building for the CPU only")
  return()
endif()

execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 LESS 12)
  message(WARNING "doppio: building for the CPU only, since ${CMAKE_CUDA_COMPILER} is older than "
    "CUDA 12. Name a newer one with -DCMAKE_CUDA_COMPILER.")
  return()
endif()

# Unless told otherwise, build for the GPUs of this machine, or else for sm_90.
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE status ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" capabilities "${capabilities}")
  if(NOT status EQUAL 0 OR NOT capabilities)
    set(capabilities 9.0)
  endif()
  string(REPLACE "." "" capabilities "${capabilities}")
  list(REMOVE_DUPLICATES capabilities)
  set(CMAKE_CUDA_ARCHITECTURES ${capabilities})
endif()

enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
find_path(DOPPIO_NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
set(DOPPIO_HAVE_CUDA ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
# CMake 3.25.0 and 3.25.1 do not know that nvcc has C++20.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()
message(STATUS "doppio: CUDA ${CUDAToolkit_VERSION}, architectures ${CMAKE_CUDA_ARCHITECTURES}")
