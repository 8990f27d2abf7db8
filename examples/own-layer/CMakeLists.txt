cmake_minimum_required(VERSION 3.25)
project(own-layer LANGUAGES CXX)
add_executable(own-layer)

find_package(doppio REQUIRED)
doppio_fused_sources(own-layer main.cc)
