cmake_minimum_required(VERSION 3.25)
project(kaldi-style LANGUAGES CXX)
add_executable(kaldi-style main.cc)

find_package(doppio REQUIRED)
target_link_libraries(kaldi-style PRIVATE doppio::kaldi)
