zerohop_test(kernels
  SOURCES boxes_test.cpp convert_test.cpp draw_test.cpp flow_test.cpp map_test.cpp preprocess_test.cpp
          rearrange_test.cpp sort_test.cpp tiles_test.cpp)
