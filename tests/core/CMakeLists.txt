zerohop_test(core SOURCES device_test.cpp views_test.cpp)
