# The library. Each layer is compiled by its own folder, and all are linked here.

# Lets our own code include the private headers of src.
add_library(doppio-private INTERFACE)
target_include_directories(doppio-private INTERFACE ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(doppio-private INTERFACE
  DOPPIO_HAVE_CUDA=$<BOOL:${DOPPIO_HAVE_CUDA}> DOPPIO_HAVE_AVX=$<BOOL:${DOPPIO_HAVE_AVX}>)
target_link_libraries(doppio-private INTERFACE fmt::fmt)

# It exports what doppio/base/export.h marks. The script hides what the compiler would add to that,
# such as the standard library's templates.
add_library(doppio SHARED)
add_library(doppio::doppio ALIAS doppio)
set_target_properties(doppio PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# For doppio_fused_sources.
set_target_properties(doppio PROPERTIES
  DOPPIO_VECTOR_FLAGS "${DOPPIO_VECTOR_FLAGS}"
  EXPORT_PROPERTIES "DOPPIO_CUDA_ARCHITECTURES;DOPPIO_VECTOR_FLAGS")
if(DOPPIO_HAVE_CUDA)
  set_property(TARGET doppio PROPERTY DOPPIO_CUDA_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
endif()
target_compile_features(doppio INTERFACE cxx_std_17)
target_include_directories(doppio INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_options(doppio PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:-Bsymbolic-functions)  # Or the loader would look up its own functions at every start.
# A use of an engine that its kernel list lacks must fail here, not in a user's program. But a
# sanitizer's functions come from the program.
if(NOT DOPPIO_SANITIZE)
  target_link_options(doppio PRIVATE LINKER:--no-undefined)
endif()

# The same objects, for tests that call what the library does not export. It is never installed.
add_library(doppio-static STATIC EXCLUDE_FROM_ALL)

# doppio_add_kaldi_target(NAME FOLDER...) makes doppio::NAME, with those of Kaldi's include paths.
function(doppio_add_kaldi_target name)
  add_library(doppio-${name} INTERFACE)
  add_library(doppio::${name} ALIAS doppio-${name})
  set_target_properties(doppio-${name} PROPERTIES EXPORT_NAME ${name})
  foreach(folder ${ARGN})
    target_include_directories(doppio-${name} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/doppio/compat/${folder}>
      $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/doppio/compat/${folder}>)
  endforeach()
  target_link_libraries(doppio-${name} INTERFACE doppio)
endfunction()
doppio_add_kaldi_target(kaldi matrix-paths support-paths)
doppio_add_kaldi_target(kaldi-matrix matrix-paths)
# Its paths must be searched before Kaldi's, but CMake lists a program's own folders first, and
# takes imported ones for the system's.
set_target_properties(doppio-kaldi-matrix PROPERTIES EXPORT_NO_SYSTEM ON)
set(headers $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_options(doppio-kaldi-matrix INTERFACE
  $<$<COMPILE_LANGUAGE:CXX>:-iquote${headers}/doppio/compat/matrix-paths>)
if(DOPPIO_HAVE_CUDA)
  target_compile_definitions(doppio-kaldi INTERFACE HAVE_CUDA=1)
  # Once installed, doppio-config.cmake adds these if the user has a toolkit.
  target_compile_definitions(doppio-kaldi-matrix INTERFACE $<BUILD_INTERFACE:HAVE_CUDA=1>)
  target_link_libraries(doppio-kaldi-matrix INTERFACE $<BUILD_INTERFACE:CUDA::cudart_static>)
endif()

function(doppio_add_objects objects)
  foreach(library doppio doppio-static)
    target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:${objects}>)
  endforeach()
endfunction()

# doppio_add_layer(NAME [JOINED] SOURCE...) makes the target doppio-NAME. Under DOPPIO_UNITY the
# sources of a JOINED layer compile as one unit.
function(doppio_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg JOINED "" "")
  set(layer doppio-${name})
  add_library(${layer} OBJECT ${arg_UNPARSED_ARGUMENTS})
  doppio_add_objects(${layer})
  target_link_libraries(${layer} PRIVATE
    doppio-private doppio-warnings OpenMP::OpenMP_CXX Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
  # Outside the engines, code rounds one operation at a time, whatever the processor.
  target_compile_options(${layer} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)
  if(DOPPIO_SANITIZE STREQUAL address)
    target_compile_options(${layer} PRIVATE -fsanitize=fuzzer-no-link)  # The engines parse nothing.
  endif()
  if(arg_JOINED)
    doppio_join_sources(${layer})
  elseif(DOPPIO_UNITY AND name STREQUAL base)
    target_precompile_headers(${layer} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/common-headers.h)
  elseif(DOPPIO_UNITY)
    target_precompile_headers(${layer} REUSE_FROM doppio-base)
  endif()
endfunction()

foreach(layer base runtime kernels matrix cudamatrix fused io compat feat metrics similarity nnet)
  add_subdirectory(${layer})
endforeach()
