if(ZEROHOP_SANITIZE)
  return()
endif()
enable_language(C)

# test_oaax.py runs the host on both libraries.
add_executable(oaax_host host.c)
target_include_directories(oaax_host PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(oaax_host PRIVATE -std=c11 -Wall -Wextra -Werror)
# ASan finds the C++ runtime's throw only if that is there at the start.
target_link_libraries(oaax_host PRIVATE ${CMAKE_DL_LIBS} pthread -Wl,--no-as-needed stdc++)
zerohop_oaax_library(oaax_under_asan)
foreach(target oaax_host oaax_under_asan)
  target_compile_options(${target} PRIVATE -fsanitize=address -O1 -g1)
  target_link_options(${target} PRIVATE -fsanitize=address)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests
                                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
