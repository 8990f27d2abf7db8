cmake_minimum_required(VERSION 3.25)
project(training LANGUAGES CXX)
add_executable(training main.cc)

find_package(doppio REQUIRED)
target_link_libraries(training PRIVATE doppio::doppio)
