cmake_minimum_required(VERSION 3.25)
project(kaldi-style LANGUAGES CXX)
add_executable(kaldi-style main.cc)
add_executable(normalize-feats normalize-feats.cc)

find_package(doppio REQUIRED)
target_link_libraries(kaldi-style PRIVATE doppio::kaldi)
target_link_libraries(normalize-feats PRIVATE doppio::kaldi)
