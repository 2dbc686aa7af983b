# This folder also builds on its own, against an installed zerohop.
cmake_minimum_required(VERSION 3.25)
project(zerohop_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(zerohop REQUIRED)
endif()

foreach(example count_tracks push_frames)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE zerohop::zerohop)
endforeach()
