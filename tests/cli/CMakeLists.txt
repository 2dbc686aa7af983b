if(ZEROHOP_CUDA)
  add_library(stand_in_driver MODULE stand_in_driver.cpp)
  set_target_properties(stand_in_driver PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(stand_in_driver PRIVATE CUDA::toolkit)
endif()
