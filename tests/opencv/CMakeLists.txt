find_package(OpenCV 4 QUIET COMPONENTS core)
if(OpenCV_FOUND)
  zerohop_test(opencv SOURCES opencv_test.cpp)
  # As plain options, since its folder has another fmt, which CMake could not put behind ours.
  target_include_directories(opencv_test SYSTEM PRIVATE ${OpenCV_INCLUDE_DIRS})
  target_link_libraries(opencv_test PRIVATE -Wl,$<TARGET_FILE:opencv_core>
                                            -Wl,-rpath,$<TARGET_FILE_DIR:opencv_core>)
  # OpenCV may have been built with a newer compiler, whose library is the one that is loaded.
  target_link_options(opencv_test PRIVATE LINKER:--allow-shlib-undefined)
endif()
