zerohop_test(core SOURCES device_test.cpp)
