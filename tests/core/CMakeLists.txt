zerohop_test(core SOURCES device_test.cpp nearest_name_test.cpp shelf_test.cpp views_test.cpp)
