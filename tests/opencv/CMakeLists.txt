find_package(OpenCV 4 QUIET COMPONENTS core)
if(OpenCV_FOUND)
  zerohop_test(opencv SOURCES opencv_test.cpp LIBRARIES opencv_core)
  # OpenCV may have been built with a newer compiler, whose library is the one that is loaded.
  target_link_options(opencv_test PRIVATE LINKER:--allow-shlib-undefined)
endif()
