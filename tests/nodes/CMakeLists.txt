zerohop_test(nodes SOURCES nodes_test.cpp)
