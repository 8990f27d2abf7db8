cmake_minimum_required(VERSION 3.25)
project(own-component LANGUAGES CXX)
add_executable(own-component main.cc)

find_package(doppio REQUIRED)
target_link_libraries(own-component PRIVATE doppio::doppio)
