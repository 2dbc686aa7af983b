# Libraries that are loaded into a program to count what it does. They use nothing of zerohop.

add_library(audit_heap MODULE heap_counter.cpp)
target_link_options(audit_heap PRIVATE LINKER:--as-needed)

add_executable(zerohop_heap_control heap_control.cpp)
target_link_libraries(zerohop_heap_control PRIVATE fmt::fmt)
set_target_properties(zerohop_heap_control PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                      ${PROJECT_BINARY_DIR}/tests)

if(ZEROHOP_CUDA)
  # CUPTI is not among ./dev's packages, so look in the system's toolkit too.
  set(toolkits ${CUDAToolkit_TARGET_DIR} /usr/local/cuda /usr/local/cuda/extras/CUPTI)
  find_path(CUPTI_INCLUDE_DIR cupti.h PATHS ${toolkits} PATH_SUFFIXES include)
  find_library(CUPTI_LIBRARY libcupti.so.${CUDAToolkit_VERSION_MAJOR} PATHS ${toolkits}
               PATH_SUFFIXES lib64 lib)
  if(CUPTI_INCLUDE_DIR AND CUPTI_LIBRARY)
    add_library(audit_cuda MODULE cuda_counter.cpp)
    target_include_directories(audit_cuda SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
    target_link_libraries(audit_cuda PRIVATE CUDA::toolkit ${CUPTI_LIBRARY})
  endif()
endif()
