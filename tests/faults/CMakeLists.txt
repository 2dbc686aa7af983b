zerohop_test(faults SOURCES faults_test.cpp)

if(ZEROHOP_CUDA)
  # Nothing can link against the CUDA part, so this test has its own copy of the wrapper.
  zerohop_test(cudnn SOURCES cudnn_test.cpp ${PROJECT_SOURCE_DIR}/src/engine/cuda/cudnn.cpp
                     LIBRARIES ${CUDNN_LIBRARY} CUDA::toolkit)
  target_include_directories(cudnn_test SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
endif()
