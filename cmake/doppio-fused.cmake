# doppio_fused_sources(TARGET SOURCE...) adds files that include <doppio/fused/fused.h> to a target,
# and links doppio. nvcc compiles them if doppio has CUDA and nvcc is found, unless DOPPIO_CUDA is
# OFF. Otherwise the C++ compiler does, and they run on the CPU alone.

# A macro, since CMake enables a language only outside functions.
macro(doppio_fused_sources target)
  get_target_property(_doppio_architectures doppio::doppio DOPPIO_CUDA_ARCHITECTURES)
  if(DEFINED DOPPIO_CUDA AND NOT DOPPIO_CUDA)
    set(_doppio_architectures OFF)
  endif()
  if(_doppio_architectures AND NOT CMAKE_CUDA_COMPILER)
    find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
      PATHS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
  endif()
  if(_doppio_architectures AND CMAKE_CUDA_COMPILER)
    if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      set(CMAKE_CUDA_ARCHITECTURES ${_doppio_architectures})
    endif()
    enable_language(CUDA)
    # CMake 3.25.0 and 3.25.1 do not know that nvcc has C++20.
    if(CMAKE_VERSION VERSION_LESS 3.25.2)
      set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    endif()
    _doppio_add_fused(${target} CUDA ${ARGN})
  else()
    message(STATUS "doppio: the fused operations of ${target} will run on the CPU only")
    _doppio_add_fused(${target} CXX ${ARGN})
  endif()
endmacro()

function(_doppio_add_fused target language)
  target_sources(${target} PRIVATE ${ARGN})
  # Unlike target_link_libraries, this suits a target with or without PUBLIC and PRIVATE.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES doppio::doppio)
  get_target_property(flags doppio::doppio DOPPIO_VECTOR_FLAGS)
  if(language STREQUAL CUDA)
    list(TRANSFORM flags PREPEND -Xcompiler=)
    list(APPEND flags --expt-relaxed-constexpr)  # For std::max and its like.
    get_target_property(architectures ${target} CUDA_ARCHITECTURES)
    if(NOT architectures)
      set_property(TARGET ${target} PROPERTY CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
    endif()
    get_target_property(cuda_standard ${target} CUDA_STANDARD)
    get_target_property(standard ${target} CXX_STANDARD)
    if(NOT cuda_standard AND standard MATCHES "^2")
      set_property(TARGET ${target} PROPERTY CUDA_STANDARD 20)
    elseif(NOT cuda_standard)
      set_property(TARGET ${target} PROPERTY CUDA_STANDARD 17)
    endif()
  endif()
  set_source_files_properties(${ARGN} TARGET_DIRECTORY ${target} PROPERTIES
    LANGUAGE ${language} SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
  set_property(SOURCE ${ARGN} TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS
    ${flags} $<$<NOT:$<CONFIG:Debug>>:-O3>)
endfunction()
