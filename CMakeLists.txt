cmake_minimum_required(VERSION 3.25)
project(doppio VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "A fast toolkit for speech, on the GPU and the CPU")

option(DOPPIO_CUDA "Use CUDA if nvcc is found" ON)
option(DOPPIO_MPI "Let training span processes, if MPI is found" ON)
option(DOPPIO_VECTOR_ENGINES "Build the CPU engines for AVX2 and AVX-512 too" ON)
option(DOPPIO_PYTHON "Build the Python package" OFF)
option(DOPPIO_INSTALL "Build the command, and add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(DOPPIO_TESTS "Build the tests and the speed tests" ${PROJECT_IS_TOP_LEVEL})
option(DOPPIO_UNITY "Build faster, by joining sources and precompiling headers" ON)
option(DOPPIO_WERROR "Make warnings in the library and the command errors" OFF)
set(DOPPIO_SANITIZE "" CACHE STRING "address, which adds UBSan and the fuzzer, or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O3 -DNDEBUG)  # For this folder alone, in a project that chose no type.
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/cuda.cmake)
include(cmake/doppio-fused.cmake)
include(cmake/sanitizers.cmake)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(DOPPIO_IS_X86 ON)
  set(DOPPIO_HAVE_AVX ${DOPPIO_VECTOR_ENGINES})
else()
  # On ARM, GCC remarks at length on how versions before 10 passed some of our functors.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()

# What lets the compiler vectorise the CPU's engines, here and in users' files.
set(DOPPIO_VECTOR_FLAGS -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(DOPPIO_IS_X86)
  # GCC 12 may spill to MMX registers and not reset them, which ruins the caller's long doubles.
  list(APPEND DOPPIO_VECTOR_FLAGS -mno-mmx)
endif()

# Under DOPPIO_UNITY, compiles a target's sources as one unit, which reads their headers once.
function(doppio_join_sources target)
  if(DOPPIO_UNITY)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    # GCC takes the sources for headers.
    target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

add_library(doppio-warnings INTERFACE)
target_compile_options(doppio-warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(DOPPIO_WERROR)
  target_compile_options(doppio-warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
  # clang blames us for what libstdc++ 12 uses in its own stable_sort.
  target_compile_options(doppio-warnings INTERFACE
    $<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
endif()

add_subdirectory(src)
add_subdirectory(tools EXCLUDE_FROM_ALL)
if(DOPPIO_PYTHON)
  add_subdirectory(python)
endif()
if(DOPPIO_INSTALL OR DOPPIO_TESTS OR DOPPIO_PYTHON)
  set_target_properties(doppio-command PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()
if(DOPPIO_INSTALL)
  include(cmake/install.cmake)
endif()
if(DOPPIO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(speed-tests)
endif()
