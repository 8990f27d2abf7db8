# A user's project: plain C++17, with the installed library, or with DOPPIO_URL as a subproject.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
enable_testing()

if(DOPPIO_URL)
  macro(note_settings list)
    get_directory_property(options COMPILE_OPTIONS)
    get_directory_property(definitions COMPILE_DEFINITIONS)
    set(${list} "${options} ${definitions} ${CMAKE_BUILD_TYPE} ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_STANDARD}
      ${CMAKE_POSITION_INDEPENDENT_CODE} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${CMAKE_CUDA_ARCHITECTURES}
      ${CMAKE_EXPORT_COMPILE_COMMANDS} ${CMAKE_INSTALL_PREFIX} ${CPACK_GENERATOR}")
  endmacro()
  note_settings(before)
  include(FetchContent)
  FetchContent_Declare(doppio GIT_REPOSITORY ${DOPPIO_URL} GIT_TAG main OVERRIDE_FIND_PACKAGE)
  FetchContent_MakeAvailable(doppio)
  note_settings(after)
  if(NOT before STREQUAL after OR TARGET doppio-testing)
    message(FATAL_ERROR "doppio adds its tests, or changes\n${before}\nto\n${after}")
  endif()
else()
  find_package(doppio REQUIRED)
  # Every installed header must compile with what is installed beside it.
  get_target_property(include_dir doppio::doppio INTERFACE_INCLUDE_DIRECTORIES)
  file(GLOB_RECURSE headers ${include_dir}/doppio/*.h)
  list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
endif()
file(WRITE ${PROJECT_BINARY_DIR}/headers.cc "" ${headers})

add_executable(consumer consumer.cc ${PROJECT_BINARY_DIR}/headers.cc)
target_compile_options(consumer PRIVATE -pedantic-errors)
target_link_libraries(consumer PRIVATE doppio::doppio)

add_subdirectory(../../examples/kaldi-style example)
add_subdirectory(../../examples/training training)
add_subdirectory(../../examples/own-layer own-layer)
