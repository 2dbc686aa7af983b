find_package(GTest REQUIRED)

add_library(test_support STATIC support/devices.cpp support/images.cpp support/late_device.cpp)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC zerohop_internals GTest::gmock GTest::gtest_main)

# zerohop_test(NAME SOURCES ... [LIBRARIES ...] [PARTS ...]) builds build/tests/NAME_test.
# A sanitizer build links the PARTS alone, so that it need not compile the rest.
function(zerohop_test name)
  cmake_parse_arguments(test "" "" "SOURCES;LIBRARIES;PARTS" ${ARGN})
  add_executable(${name}_test ${test_SOURCES})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                ${PROJECT_BINARY_DIR}/tests)
  # Test bodies compile several times faster this way, and do little work themselves.
  target_compile_options(${name}_test PRIVATE -O1)
  target_link_libraries(${name}_test PRIVATE test_support ${test_LIBRARIES})
  zerohop_precompile(${name}_test fmt/format.h gmock/gmock.h)
  if(test_PARTS AND ZEROHOP_SANITIZE)
    list(TRANSFORM test_PARTS PREPEND zerohop_)
    target_link_libraries(${name}_test PRIVATE ${test_PARTS})
  else()
    target_link_libraries(${name}_test PRIVATE zerohop)
    if(ZEROHOP_CUDA)
      add_dependencies(${name}_test zerohop_cuda)
    endif()
  endif()
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

if(ZEROHOP_CUDA)
  add_library(nvtx_recorder MODULE support/nvtx_recorder.cpp)
  target_include_directories(nvtx_recorder SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

add_subdirectory(cli)
add_subdirectory(codecs)
add_subdirectory(core)
add_subdirectory(engine)
add_subdirectory(faults)
add_subdirectory(formats)
add_subdirectory(hopper)
add_subdirectory(kernels)
add_subdirectory(live)
add_subdirectory(models)
add_subdirectory(nodes)
add_subdirectory(oaax)
add_subdirectory(opencv)
add_subdirectory(runtime)
add_subdirectory(track)

add_test(NAME install
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DSOURCE=${PROJECT_SOURCE_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/project/install_test.cmake)
