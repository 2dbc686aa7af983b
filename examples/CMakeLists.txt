# This folder also builds on its own, against an installed zerohop.
cmake_minimum_required(VERSION 3.25)
project(zerohop_examples LANGUAGES CXX)
if(PROJECT_IS_TOP_LEVEL)
  find_package(zerohop REQUIRED)
endif()

foreach(example between_steps count_tracks first_model follow_camera pillars preprocess push_frames
                raw_tensors run_pipeline second_stage summarize transcode two_branches two_models
                watch_door)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE zerohop::zerohop)
endforeach()

find_package(OpenCV 4 QUIET COMPONENTS core imgproc)
if(OpenCV_FOUND)
  add_executable(opencv_frames opencv_frames.cpp)
  target_link_libraries(opencv_frames PRIVATE zerohop::zerohop opencv_core opencv_imgproc)
  # OpenCV may have been built with a newer compiler, whose library is the one that is loaded.
  target_link_options(opencv_frames PRIVATE LINKER:--allow-shlib-undefined)
endif()

option(ZEROHOP_CUDA "Build the example that has a CUDA kernel" OFF)
if(ZEROHOP_CUDA)
  enable_language(CUDA)
  add_executable(custom_cuda_node custom_cuda_node.cu)
  target_compile_features(custom_cuda_node PRIVATE cuda_std_20)
  target_compile_options(custom_cuda_node PRIVATE --expt-relaxed-constexpr)
  target_link_libraries(custom_cuda_node PRIVATE zerohop::zerohop)
endif()
