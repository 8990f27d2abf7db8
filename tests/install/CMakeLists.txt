# A user's project: plain C++17, with the installed library.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 17)
find_package(doppio REQUIRED)

# Every installed header must compile with what is installed beside it.
get_target_property(include_dir doppio::doppio INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB_RECURSE headers ${include_dir}/doppio/*.h)
list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"\n")
file(WRITE ${PROJECT_BINARY_DIR}/headers.cc ${headers})

add_executable(consumer consumer.cc ${PROJECT_BINARY_DIR}/headers.cc)
target_compile_options(consumer PRIVATE -pedantic-errors)
target_link_libraries(consumer PRIVATE doppio::doppio)

add_subdirectory(../../examples/kaldi-style example)
add_subdirectory(../../examples/training training)
