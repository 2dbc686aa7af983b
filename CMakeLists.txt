cmake_minimum_required(VERSION 3.25)
project(zerohop VERSION 0.1.0 LANGUAGES CXX)

option(ZEROHOP_CUDA "Build the CUDA part, which is loaded only where there is a GPU" OFF)
option(ZEROHOP_TESTS "Build the tests" ON)
option(ZEROHOP_WERROR "Treat compiler warnings as errors" OFF)
set(ZEROHOP_SANITIZE "" CACHE STRING "Sanitizers to build with, as -fsanitize takes them")

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

add_subdirectory(src/core)
add_subdirectory(src/kernels/track)
add_subdirectory(src/engine)
add_subdirectory(src/runtime)

if(ZEROHOP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench/audit)
endif()
