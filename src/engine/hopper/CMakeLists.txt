zerohop_part(hopper
  SOURCES ranking.cpp schedule.cpp
  CUDA_SOURCES family.cpp kernel_bytes.cu kernel_halves.cu packing.cu)
if(ZEROHOP_CUDA)
  target_include_directories(zerohop_hopper_cuda SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
  # No other GPU has these instructions, and none is offered the kernel.
  set_target_properties(zerohop_hopper_cuda PROPERTIES CUDA_ARCHITECTURES 90a-real)
endif()
