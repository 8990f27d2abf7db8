cmake_minimum_required(VERSION 3.25)
project(doppio VERSION 0.1.0 LANGUAGES CXX)

option(DOPPIO_CUDA "Use CUDA if nvcc is found" ON)
option(DOPPIO_VECTOR_ENGINES "Build the CPU engines for AVX2 and AVX-512 too" ON)
option(DOPPIO_TESTS "Build the tests and the speed tests" ${PROJECT_IS_TOP_LEVEL})
option(DOPPIO_WERROR "Make warnings in the library and the command errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/cuda.cmake)

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(PkgConfig REQUIRED)
find_package(PNG REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(sndfile REQUIRED IMPORTED_TARGET sndfile)
pkg_check_modules(mpg123 REQUIRED IMPORTED_TARGET libmpg123)
pkg_check_modules(soxr REQUIRED IMPORTED_TARGET soxr)
pkg_check_modules(md REQUIRED IMPORTED_TARGET libmd)
pkg_check_modules(openblas REQUIRED openblas)

add_library(doppio-warnings INTERFACE)
target_compile_options(doppio-warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(DOPPIO_WERROR)
  target_compile_options(doppio-warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings;-Xcompiler=-Werror>")
endif()

add_subdirectory(src)
add_subdirectory(tools)
if(DOPPIO_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(speed-tests)
endif()
