zerohop_test(nodes SOURCES nodes_test.cpp)
zerohop_test(map_nodes SOURCES image_nodes_test.cpp tensor_nodes_test.cpp vision_nodes_test.cpp)

add_executable(dump_results dump_results.cpp)
set_target_properties(dump_results PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(dump_results PRIVATE zerohop)
